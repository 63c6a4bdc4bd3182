opgrid_test(board_pool SOURCES board_pool_test.cc LINKS worker_boards)
