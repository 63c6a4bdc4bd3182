opgrid_library(planning
  SOURCES graph_child.cc input_flags.cc model_search.cc npy.cc option_targets.cc planner.cc
          shard_cache.cc sources.cc
  LINKS opgrid_graph_job opgrid_models opgrid_process opgrid_verdicts nlohmann_json::nlohmann_json)
