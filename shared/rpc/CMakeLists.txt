opgrid_library(rpc
  SOURCES blob_client.cc chunks.cc connection.cc
  LINKS opgrid_blobs opgrid_services opgrid_verdicts)
