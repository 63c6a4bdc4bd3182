opgrid_library(editing
  SOURCES break_fusion.cc equivalence.cc fix_shapes.cc names.cc sites.cc tidy.cc types.cc wiring.cc
  LINKS opgrid_sharding)
