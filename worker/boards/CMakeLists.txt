# The scripts that run on devices are compiled into the program.
file(READ scripts/attempt.sh ATTEMPT_SCRIPT)
file(READ scripts/run.sh RUN_SCRIPT)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS scripts/attempt.sh scripts/run.sh)
file(CONFIGURE OUTPUT scripts.cc @ONLY CONTENT [[
#include "worker/boards/scripts.h"
std::string_view opgrid::AttemptScript() { return R"sh(@ATTEMPT_SCRIPT@)sh"; }
std::string_view opgrid::ExportRunnerScript() { return R"sh(@RUN_SCRIPT@)sh"; }
]])

opgrid_library(LINKS shared_exports worker_judging worker_signal spdlog::spdlog)
opgrid_add_generated(worker_boards scripts.cc)
