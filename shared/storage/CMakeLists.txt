opgrid_library(storage
  SOURCES blob_cache.cc retention_flags.cc stored_files.cc
  LINKS opgrid_blobs CLI11::CLI11)
