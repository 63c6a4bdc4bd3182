opgrid_library(toolchain_id SOURCES toolchain_id.cc LINKS opgrid_base)

opgrid_library(toolchains
  SOURCES boards_file.cc catalog.cc docker.cc fingerprint.cc installer.cc preparation.cc recipe.cc
          spelling.cc toolchain.cc yaml_reader.cc
  LINKS opgrid_process opgrid_toolchain_id opgrid_verdicts nlohmann_json::nlohmann_json
        yaml-cpp::yaml-cpp)
