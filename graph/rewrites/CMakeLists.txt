opgrid_library(LINKS graph_versions)
