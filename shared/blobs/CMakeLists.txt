opgrid_library(blobs SOURCES blob_store.cc LINKS opgrid_base protobuf::libprotobuf)
