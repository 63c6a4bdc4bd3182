opgrid_library(verdicts SOURCES blob_references.cc verdict.cc LINKS opgrid_base opgrid_results)
