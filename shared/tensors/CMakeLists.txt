opgrid_library(tensors SOURCES element_type.cc layout.cc LINKS opgrid_base)

opgrid_library(tolerance SOURCES tolerance.cc LINKS opgrid_records opgrid_tensors)
