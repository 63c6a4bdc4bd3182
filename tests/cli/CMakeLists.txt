opgrid_test(report SOURCES report_test.cc LINKS opgrid_report)
