opgrid_library()
