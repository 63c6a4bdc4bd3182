add_library(opgrid_options INTERFACE)
target_include_directories(opgrid_options INTERFACE "${PROJECT_SOURCE_DIR}")
target_compile_options(opgrid_options INTERFACE
  -Wall -Wextra -Wno-missing-field-initializers -Werror=unused-result -Werror=return-type
  # GCC raises these falsely inside std::expected and protobuf's swaps.
  -Wno-free-nonheap-object -Wno-maybe-uninitialized)
# Each unused shared library would add to every program's start-up.
target_link_options(opgrid_options INTERFACE LINKER:--as-needed)

# Headers are most of a file's compile time, so a target's files are compiled together. Names in
# anonymous namespaces must therefore be unique within a target.
# Relative paths in a unit let ccache share it between checkouts.
set(opgrid_unity UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 UNITY_BUILD_RELOCATABLE ON)

# opgrid_library(NAME SOURCES file... [LINKS target...]) defines the target opgrid_NAME.
function(opgrid_library name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LINKS" ${ARGN})
  add_library(opgrid_${name} STATIC ${ARG_SOURCES})
  set_target_properties(opgrid_${name} PROPERTIES ${opgrid_unity})
  target_link_libraries(opgrid_${name} PUBLIC opgrid_options ${ARG_LINKS})
endfunction()

function(opgrid_program name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LINKS" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  set_target_properties(${name} PROPERTIES ${opgrid_unity})
  target_link_libraries(${name} PRIVATE opgrid_options ${ARG_LINKS})
endfunction()

function(opgrid_link_into_build original link)
  cmake_path(GET link PARENT_PATH folder)
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/${folder}")
  file(CREATE_LINK "${original}" "${PROJECT_BINARY_DIR}/${link}" SYMBOLIC)
endfunction()
