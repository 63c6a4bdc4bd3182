opgrid_library(LINKS cli_commands shared_compare)
target_compile_definitions(cli_repro PRIVATE "OPGRID_VERSION=\"${PROJECT_VERSION}\"")
opgrid_link_into_build("${CMAKE_CURRENT_SOURCE_DIR}/scripts" share/opgrid/repro)
