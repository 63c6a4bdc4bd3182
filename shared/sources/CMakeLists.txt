opgrid_library(LINKS shared_models miniz::miniz nlohmann_json::nlohmann_json)
