opgrid_library(deriving
  SOURCES conversion.cc derive.cc downgrades.cc edits.cc neighbourhood.cc rounding.cc specimen.cc
    wrapping.cc
  LINKS opgrid_sharding)
