opgrid_library(graph
  SOURCES fragment.cc fragment_id.cc loaded_model.cc operators.cc order.cc validity.cc
  LINKS opgrid_models ONNX::onnx)
