opgrid_library(LINKS shared_blobs shared_compare worker_runners ONNX::onnx_proto)
