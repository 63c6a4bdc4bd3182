opgrid_library(LINKS cli_device cli_fix cli_repro)
