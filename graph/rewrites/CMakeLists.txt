opgrid_library(LINKS graph_changes)
