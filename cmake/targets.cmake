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

# opgrid_library(LINKS target...) makes a library of the current folder and its subfolders, and names
# it after the folder: shared/base is shared_base.
function(opgrid_library)
  cmake_parse_arguments(ARG "" "" "LINKS" ${ARGN})
  file(RELATIVE_PATH folder "${PROJECT_SOURCE_DIR}" "${CMAKE_CURRENT_SOURCE_DIR}")
  string(REPLACE / _ name "${folder}")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cc)
  add_library(${name} STATIC ${sources})
  set_target_properties(${name} PROPERTIES ${opgrid_unity})
  target_link_libraries(${name} PUBLIC opgrid_options ${ARG_LINKS})
endfunction()

# opgrid_program(NAME [SOURCES file...] LINKS target...). Without SOURCES, it takes the files that
# are directly in the current folder.
function(opgrid_program name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LINKS" ${ARGN})
  if(NOT ARG_SOURCES)
    file(GLOB ARG_SOURCES CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cc)
  endif()
  add_executable(${name} ${ARG_SOURCES})
  set_target_properties(${name} PROPERTIES ${opgrid_unity})
  target_link_libraries(${name} PRIVATE opgrid_options ${ARG_LINKS})
endfunction()

# opgrid_add_generated(TARGET FILE) adds a source that the configuration writes. It is compiled
# alone, so a change to it compiles nothing else again.
function(opgrid_add_generated target file)
  target_sources(${target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/${file}")
  set_property(SOURCE "${CMAKE_CURRENT_BINARY_DIR}/${file}" PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

function(opgrid_add_subfolders)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory("${folder}")
  endforeach()
endfunction()

function(opgrid_link_into_build original link)
  cmake_path(GET link PARENT_PATH folder)
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/${folder}")
  file(CREATE_LINK "${original}" "${PROJECT_BINARY_DIR}/${link}" SYMBOLIC)
endfunction()
