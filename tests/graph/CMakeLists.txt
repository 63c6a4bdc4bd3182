opgrid_test(core SOURCES core/fragment_id_test.cc LINKS graph_core rapidcheck)
file(GLOB rewrite_tests CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" rewrites/*.cc)
opgrid_test(rewrites SOURCES ${rewrite_tests} LINKS graph_rewrites graph_verifying)
