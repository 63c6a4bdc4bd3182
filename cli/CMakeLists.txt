opgrid_add_subfolders()

opgrid_program(opgrid LINKS cli_grammar)
add_dependencies(opgrid opgrid-coordinator opgrid-graph opgrid-model opgrid-worker)
