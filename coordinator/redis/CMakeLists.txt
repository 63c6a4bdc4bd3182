opgrid_library(LINKS shared_base Boost::url hiredis::hiredis OpenSSL::SSL spdlog::spdlog)
