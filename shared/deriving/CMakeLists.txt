opgrid_library(deriving
  SOURCES conversion.cc derive.cc downgrades.cc edits.cc excerpt.cc neighbourhood.cc outline.cc
          packing.cc rewriting.cc rounding.cc setting_dials.cc specimen.cc tensor_dials.cc
          variation.cc wrapping.cc
  LINKS opgrid_editing opgrid_rewrites opgrid_sharding opgrid_verdicts)
