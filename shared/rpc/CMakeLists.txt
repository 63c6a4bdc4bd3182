opgrid_library(rpc
  SOURCES blob_client.cc call.cc chunks.cc client_token.cc connection.cc persist.cc secrets.cc
  LINKS opgrid_blobs opgrid_process opgrid_services opgrid_verdicts absl::log_globals)
