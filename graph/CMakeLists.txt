opgrid_add_subfolders()

opgrid_program(opgrid-graph LINKS graph_deriving shared_planning)
