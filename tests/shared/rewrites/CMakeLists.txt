opgrid_test(rewrites
  SOURCES arithmetic_test.cc barriers_test.cc moving_test.cc recurrence_test.cc whole_model_test.cc
  LINKS opgrid_rewrites)
