opgrid_library(LINKS coordinator_web)
