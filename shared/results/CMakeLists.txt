opgrid_library(verdicts
  SOURCES blob_references.cc nodes.cc symptom.cc verdict.cc
  LINKS opgrid_base opgrid_results re2::re2)
