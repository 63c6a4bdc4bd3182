opgrid_test(compare SOURCES compare_test.cc LINKS opgrid_compare)
opgrid_test(board_pool SOURCES board_pool_test.cc LINKS opgrid_boards)
