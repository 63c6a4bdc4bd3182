opgrid_library(LINKS graph_rewrites)
