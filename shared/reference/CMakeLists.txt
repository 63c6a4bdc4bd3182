opgrid_library(reference
  SOURCES equivalents.cc known_faults.cc own_kernels.cc reference.cc runtime.cc watch.cc windows.cc
  LINKS opgrid_graph onnxruntime::onnxruntime)
