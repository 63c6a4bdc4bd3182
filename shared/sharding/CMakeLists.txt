opgrid_library(sharding
  SOURCES case_writer.cc control_flow.cc dimensions.cc doubts.cc generated.cc guess_search.cc
          input_options.cc inputs.cc ledger.cc quantised_group.cc schedule.cc sensitivity.cc
          shard_model.cc traits.cc walker.cc walker_cases.cc
  LINKS opgrid_planning opgrid_reference)

opgrid_program(opgrid-graph SOURCES graph_main.cc LINKS opgrid_deriving opgrid_sharding)
