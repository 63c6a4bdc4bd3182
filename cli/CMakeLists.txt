opgrid_library(report
  SOURCES manifest.cc output/progress.cc output/table.cc output/terminal.cc report/causes.cc
          report/changelog.cc report/comparison_json.cc report/contrast.cc report/layout.cc
          report/matrix_table.cc report/narrowed.cc report/standing.cc report/summary.cc
  LINKS opgrid_regression nlohmann_json::nlohmann_json)

opgrid_library(suite
  SOURCES suite/report_reader.cc suite/suite.cc suite/suite_models.cc
  LINKS opgrid_planning opgrid_regression opgrid_toolchains)

add_subdirectory(formats)

opgrid_library(commands
  SOURCES commands/control_models.cc commands/diff.cc commands/log.cc commands/report.cc
          commands/runs.cc commands/shard.cc commands/subject.cc commands/submit.cc
          commands/submit_order.cc commands/toolchain_image.cc commands/toolchains.cc
          commands/toolchains_check.cc farm/await_run.cc farm/farm_link.cc farm/keeper.cc
          farm/local_farm.cc farm/own_worker.cc farm/recipe_memory.cc farm/run_client.cc
          farm/supervisor.cc report/deliver.cc
  LINKS opgrid_formats opgrid_planning opgrid_program opgrid_rpc opgrid_suite opgrid_toolchains)

opgrid_library(farm_commands
  SOURCES commands/gc.cc commands/workers.cc
  LINKS opgrid_commands opgrid_farm_service opgrid_storage)

opgrid_library(fix SOURCES fix/fix.cc fix/fix_json.cc fix/fix_summary.cc LINKS opgrid_commands)

add_subdirectory(models)
add_subdirectory(repro)

opgrid_library(device
  SOURCES device/errand.cc device/export.cc device/import.cc
  LINKS opgrid_commands opgrid_exports)

opgrid_program(opgrid
  SOURCES main.cc grammar/common_flags.cc grammar/device.cc grammar/diff.cc grammar/farm.cc
          grammar/fix.cc grammar/repro.cc grammar/runs.cc grammar/shard.cc grammar/submit.cc
          grammar/toolchains.cc
  LINKS opgrid_commands opgrid_device opgrid_farm_commands opgrid_fix opgrid_repro)
add_dependencies(opgrid opgrid-coordinator opgrid-graph opgrid-model opgrid-worker)
