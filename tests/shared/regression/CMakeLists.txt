opgrid_test(regression SOURCES regression_test.cc LINKS opgrid_regression)
