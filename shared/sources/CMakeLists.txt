opgrid_library(LINKS shared_models nlohmann_json::nlohmann_json)
