opgrid_library(LINKS graph_sharding nlohmann_json::nlohmann_json)
