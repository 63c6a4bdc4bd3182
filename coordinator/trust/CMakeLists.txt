opgrid_library(LINKS OpenSSL::SSL)
