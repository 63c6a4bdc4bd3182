# The Lua files make one script, which is compiled into the program.
set(STATE_SCRIPT "")
foreach(part IN ITEMS keys queue cache clock attempts leases mending runs columns dependent_runs
                       notices workers retention metrics dispatch)
  file(READ ${part}.lua text)
  string(APPEND STATE_SCRIPT "${text}\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${part}.lua)
endforeach()
file(CONFIGURE OUTPUT state_script.inc CONTENT [[R"lua(@STATE_SCRIPT@)lua"]] @ONLY)

opgrid_library(LINKS coordinator_redis shared_results)
target_include_directories(coordinator_store PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
