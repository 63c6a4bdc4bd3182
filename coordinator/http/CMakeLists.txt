opgrid_library(LINKS coordinator_access coordinator_trust Boost::url)
