opgrid_program(opgrid-guard SOURCES main.cc ../shared/process/process_tree.cc)
# It starts once per child, and loading the C++ runtime would be most of its time.
target_link_options(opgrid-guard PRIVATE -static-libstdc++ -static-libgcc)
