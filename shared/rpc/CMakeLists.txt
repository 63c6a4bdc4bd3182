opgrid_library(LINKS shared_blobs shared_process shared_results absl::log_globals)
