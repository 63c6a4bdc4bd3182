# The Lua files make one script, which is compiled into the program.
set(STATE_SCRIPT "")
foreach(part IN ITEMS keys queue attempts leases mending runs errands workers retention metrics dispatch)
  file(READ store/${part}.lua text)
  string(APPEND STATE_SCRIPT "${text}\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS store/${part}.lua)
endforeach()
file(CONFIGURE OUTPUT state_script.inc CONTENT [[R"lua(@STATE_SCRIPT@)lua"]] @ONLY)

opgrid_library(store
  SOURCES redis/durability.cc redis/redis.cc redis/redis_url.cc store/job_queue.cc store/mending.cc
          store/news.cc store/run_store.cc store/state.cc store/worker_registry.cc
  LINKS opgrid_verdicts Boost::url hiredis::hiredis)
target_include_directories(opgrid_store PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

opgrid_library(runs
  SOURCES fixing/cure.cc fixing/fixes.cc fixing/trimming.cc fixing/workbench.cc
          followups/derivations.cc followups/edges.cc followups/follow_up.cc followups/hints.cc
          followups/invalid_model.cc followups/narrowing.cc followups/neighbours.cc
          followups/other_forms.cc followups/packer.cc followups/reduction.cc followups/rounding.cc
          followups/search.cc followups/second_opinion.cc followups/shrinking.cc runs/baselines.cc
          runs/dispatcher.cc runs/errands.cc runs/head_start.cc runs/matrix.cc runs/provisioner.cc
          runs/replay.cc runs/report_writer.cc runs/run_desk.cc runs/run_driver.cc runs/supply.cc
  LINKS opgrid_blobs opgrid_planning opgrid_process opgrid_program opgrid_regression opgrid_store
        opgrid_toolchain_id)

opgrid_library(access
  SOURCES access/access.cc access/certificate.cc access/gate.cc access/gated_credentials.cc
          access/request_checks.cc access/roles.cc access/tokens.cc
  LINKS opgrid_program opgrid_rpc opgrid_toolchain_id OpenSSL::Crypto)

opgrid_library(retention
  SOURCES retention/collector.cc retention/janitor.cc retention/marker.cc retention/policy.cc
          retention/stored_format.cc
  LINKS opgrid_farm_service opgrid_runs opgrid_storage)

opgrid_library(metrics
  SOURCES metrics/activity.cc metrics/archive.cc metrics/coverage.cc metrics/exporter.cc
          metrics/families.cc
  LINKS opgrid_rpc opgrid_runs prometheus-cpp::pull)

opgrid_program(opgrid-coordinator
  SOURCES main.cc services/blob_service.cc services/farm_service.cc services/job_service.cc
          services/run_service.cc services/server.cc
  LINKS opgrid_access opgrid_metrics opgrid_program opgrid_retention opgrid_rpc opgrid_runs
        gRPC::grpc++_reflection)
