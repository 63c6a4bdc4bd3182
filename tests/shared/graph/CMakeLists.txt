opgrid_test(graph SOURCES fragment_id_test.cc LINKS opgrid_graph rapidcheck)
