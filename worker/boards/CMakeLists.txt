# The scripts that run on devices are compiled into the program.
file(READ scripts/attempt.sh ATTEMPT_SCRIPT)
file(READ scripts/run.sh RUN_SCRIPT)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS scripts/attempt.sh scripts/run.sh)
file(CONFIGURE OUTPUT scripts.cc @ONLY CONTENT [[
#include "worker/boards/scripts.h"
std::string_view opgrid::AttemptScript() { return R"sh(@ATTEMPT_SCRIPT@)sh"; }
std::string_view opgrid::ExportRunnerScript() { return R"sh(@RUN_SCRIPT@)sh"; }
]])
add_library(opgrid_board_scripts STATIC "${CMAKE_CURRENT_BINARY_DIR}/scripts.cc")
target_link_libraries(opgrid_board_scripts PRIVATE opgrid_options)

opgrid_library(boards
  SOURCES adb_link.cc blame.cc board_lab.cc export_lab.cc import_lab.cc link.cc parcel.cc pool.cc
          pool_keeper.cc receipt.cc recovery.cc remote_board.cc ssh_link.cc
  LINKS opgrid_board_scripts opgrid_exports opgrid_judging opgrid_program)
