opgrid_library(LINKS shared_terminal CLI11::CLI11 spdlog::spdlog)
target_compile_definitions(shared_program PRIVATE "OPGRID_VERSION=\"${PROJECT_VERSION}\"")
