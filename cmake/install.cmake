# The installed tree can be moved; docs/install.md lists it. Programs and libraries go into a
# private folder, so that our Redis, OpenSSL and libstdc++ never hide the system's.

set(private libexec/opgrid)
set(programs opgrid opgrid-coordinator opgrid-graph opgrid-guard opgrid-model opgrid-worker)

# Not install(TARGETS), which pads the built programs' search path with empty entries. Those mean
# the current folder, and a toolchain's current folder holds what a user has uploaded.
foreach(program IN LISTS programs)
  install(PROGRAMS "$<TARGET_FILE:${program}>" DESTINATION ${private}/bin)
endforeach()
file(REAL_PATH "${REDIS_SERVER}" redis_server)
install(PROGRAMS "${redis_server}" DESTINATION ${private}/bin RENAME redis-server)
install(PROGRAMS deploy/launcher DESTINATION bin RENAME opgrid)

install(DIRECTORY deploy/toolchains deploy/images worker/adapters docs examples
        DESTINATION share/opgrid PATTERN __pycache__ EXCLUDE)
install(DIRECTORY cli/repro/scripts/ DESTINATION share/opgrid/repro PATTERN __pycache__ EXCLUDE)
install(FILES README.md LICENSE DESTINATION share/opgrid)

# As in a checkout, so that the manual's paths and commands hold in share/opgrid.
install(DIRECTORY deploy/compose deploy/grafana deploy/kubernetes deploy/nightly deploy/prometheus
        DESTINATION share/opgrid/deploy PATTERN secrets EXCLUDE)
foreach(script farm-image make-secrets compose/up nightly/run)
  cmake_path(GET script PARENT_PATH folder)
  install(PROGRAMS deploy/${script} DESTINATION share/opgrid/deploy/${folder})
endforeach()

install(FILES deploy/completion/opgrid.bash
        DESTINATION share/bash-completion/completions RENAME opgrid)
install(FILES deploy/completion/opgrid.zsh DESTINATION share/zsh/site-functions RENAME _opgrid)
install(FILES deploy/completion/opgrid.fish DESTINATION share/fish/vendor_completions.d)
install(PROGRAMS deploy/completion/candidates DESTINATION share/opgrid/deploy/completion)

configure_file(cmake/relocate.cmake.in relocate.cmake @ONLY)
install(SCRIPT "${PROJECT_BINARY_DIR}/relocate.cmake")
