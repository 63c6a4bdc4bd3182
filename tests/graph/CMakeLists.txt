opgrid_test(core SOURCES core/fragment_id_test.cc LINKS graph_core rapidcheck)
opgrid_test(rewrites
  SOURCES rewrites/arithmetic_test.cc rewrites/barriers_test.cc rewrites/moving_test.cc
          rewrites/recurrence_test.cc rewrites/whole_model_test.cc
          rewrites/formulas_test.cc rewrites/forms_test.cc rewrites/layouts_test.cc
          rewrites/linear_test.cc rewrites/patterns_test.cc rewrites/windows_test.cc
  LINKS graph_rewrites graph_verifying)
