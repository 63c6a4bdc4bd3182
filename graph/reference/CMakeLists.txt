opgrid_library(LINKS graph_core onnxruntime::onnxruntime)
