opgrid_test(core SOURCES core/fragment_id_test.cc LINKS graph_core rapidcheck)
opgrid_test(rewrites
  SOURCES rewrites/arithmetic_test.cc rewrites/barriers_test.cc rewrites/moving_test.cc
          rewrites/recurrence_test.cc rewrites/whole_model_test.cc
  LINKS graph_rewrites graph_verifying)
