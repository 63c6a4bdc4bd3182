opgrid_library(repro
  SOURCES driver.cc exhibit.cc folder.cc readme.cc repro.cc script_settings.cc scrubbing.cc
  LINKS opgrid_commands opgrid_tolerance)
target_compile_definitions(opgrid_repro PRIVATE "OPGRID_VERSION=\"${PROJECT_VERSION}\"")
opgrid_link_into_build("${CMAKE_CURRENT_SOURCE_DIR}/scripts" share/opgrid/repro)
