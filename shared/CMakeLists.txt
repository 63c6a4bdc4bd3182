add_subdirectory(base)
add_subdirectory(blobs)
add_subdirectory(process)
add_subdirectory(tensors)
