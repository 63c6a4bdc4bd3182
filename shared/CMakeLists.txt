opgrid_add_subfolders()
