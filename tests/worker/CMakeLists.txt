opgrid_test(compare SOURCES compare_test.cc LINKS opgrid_compare)
