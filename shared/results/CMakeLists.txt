opgrid_library(LINKS proto shared_base)
