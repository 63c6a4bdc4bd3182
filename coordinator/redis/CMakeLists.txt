opgrid_library(LINKS coordinator_trust shared_base Boost::url hiredis::hiredis spdlog::spdlog)
