opgrid_library(LINKS shared_base)
