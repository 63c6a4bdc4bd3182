opgrid_test(coordinator
  SOURCES derivations_test.cc job_queue_test.cc news_test.cc run_driver_test.cc
  LINKS coordinator_runs)
opgrid_test(access
  SOURCES access_test.cc retention_test.cc
  LINKS coordinator_access coordinator_retention)
opgrid_test(followups
  SOURCES fix_search_test.cc packer_test.cc shrinking_test.cc
  LINKS coordinator_fixing)
