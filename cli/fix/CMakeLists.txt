opgrid_library(LINKS cli_commands)
