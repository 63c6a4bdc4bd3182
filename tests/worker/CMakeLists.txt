opgrid_test(worker
  SOURCES batch_judge_test.cc blob_cache_test.cc board_pool_test.cc
  LINKS worker_boards worker_leasing)
