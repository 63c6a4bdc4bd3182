opgrid_library(
  LINKS shared_process shared_results shared_toolchain_id nlohmann_json::nlohmann_json
        yaml-cpp::yaml-cpp)
