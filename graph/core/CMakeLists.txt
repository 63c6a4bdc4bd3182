opgrid_library(LINKS shared_models ONNX::onnx)
