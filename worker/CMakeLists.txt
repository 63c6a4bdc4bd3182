opgrid_add_subfolders()

opgrid_program(opgrid-worker LINKS shared_flags worker_boards worker_leasing)
# In an image, its libraries lie beside it.
set_property(TARGET opgrid-worker APPEND PROPERTY BUILD_RPATH "$ORIGIN/../lib")
