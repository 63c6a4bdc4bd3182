opgrid_library(LINKS coordinator_runs shared_rpc prometheus-cpp::pull)
