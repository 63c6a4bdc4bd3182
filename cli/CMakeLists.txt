opgrid_program(opgrid
  SOURCES commands/shard.cc main.cc manifest.cc
  LINKS opgrid_planning CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(opgrid PRIVATE OPGRID_VERSION="${PROJECT_VERSION}")
add_dependencies(opgrid opgrid-graph)
