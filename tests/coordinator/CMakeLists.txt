opgrid_test(coordinator SOURCES job_queue_test.cc news_test.cc run_driver_test.cc LINKS opgrid_runs)
opgrid_test(access SOURCES access_test.cc retention_test.cc LINKS opgrid_access opgrid_retention)
opgrid_test(narrowing SOURCES shrinking_test.cc LINKS opgrid_runs)
