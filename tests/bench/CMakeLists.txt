opgrid_program(opgrid-load SOURCES load.cc LINKS shared_program shared_rpc)
set_target_properties(opgrid-load PROPERTIES EXCLUDE_FROM_ALL ON)
