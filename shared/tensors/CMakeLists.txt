opgrid_library(tensors SOURCES element_type.cc layout.cc LINKS opgrid_base)
