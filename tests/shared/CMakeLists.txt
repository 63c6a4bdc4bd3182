opgrid_test(base
  SOURCES base/text_test.cc blobs/blob_store_test.cc process/subprocess_test.cc
          tensors/element_type_test.cc
  LINKS opgrid_blobs opgrid_process opgrid_tensors)
opgrid_test(toolchains SOURCES toolchains/toolchain_test.cc LINKS opgrid_toolchains)
add_subdirectory(graph)
add_subdirectory(planning)
add_subdirectory(regression)
add_subdirectory(rewrites)
