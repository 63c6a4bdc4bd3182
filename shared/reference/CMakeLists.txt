opgrid_library(reference
  SOURCES equivalents.cc known_faults.cc reference.cc runtime.cc watch.cc
  LINKS opgrid_graph onnxruntime::onnxruntime)
