opgrid_library(LINKS graph_sharding)
