opgrid_add_subfolders()

opgrid_program(opgrid-coordinator LINKS coordinator_services)
