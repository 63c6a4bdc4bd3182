opgrid_library(LINKS shared_base Boost::url hiredis::hiredis)
