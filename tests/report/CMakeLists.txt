opgrid_test(analysis SOURCES analysis_test.cc LINKS report_analysis)
opgrid_test(summary SOURCES summary_test.cc LINKS report_summary)
opgrid_test(json SOURCES json_test.cc LINKS report_json)
