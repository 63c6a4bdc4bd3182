opgrid_library(LINKS shared_base)
add_dependencies(shared_process opgrid-guard)
