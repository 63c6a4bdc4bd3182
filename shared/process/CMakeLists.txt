opgrid_program(opgrid-guard SOURCES guard_main.cc process_tree.cc)
# It starts once per child, and loading the C++ runtime would be most of its time.
target_link_options(opgrid-guard PRIVATE -static-libstdc++ -static-libgcc)

opgrid_library(process
  SOURCES bounded_log.cc process_tree.cc stop_signals.cc subprocess.cc
  LINKS opgrid_base)
add_dependencies(opgrid_process opgrid-guard)
