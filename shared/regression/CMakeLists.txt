opgrid_library(regression
  SOURCES advice.cc cells.cc comparison.cc families.cc history.cc outcome.cc ranking.cc
          suite_name.cc
  LINKS opgrid_toolchain_id opgrid_verdicts)
