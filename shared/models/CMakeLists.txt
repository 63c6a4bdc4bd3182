opgrid_library(LINKS proto shared_blobs shared_tensors ONNX::onnx_proto)
