opgrid_library(LINKS shared_rpc shared_toolchains CLI11::CLI11)
