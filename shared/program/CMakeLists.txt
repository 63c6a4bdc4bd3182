opgrid_library(program
  SOURCES complaint.cc program.cc
  LINKS opgrid_base CLI11::CLI11 spdlog::spdlog)
target_compile_definitions(opgrid_program PRIVATE "OPGRID_VERSION=\"${PROJECT_VERSION}\"")
