opgrid_library(LINKS report_analysis)
