opgrid_library(LINKS shared_compare worker_runners ONNX::onnx_proto)
