opgrid_program(opgrid-model
  SOURCES common.cc edit.cc edit_checks.cc inspect.cc inspection.cc inspection_text.cc main.cc
          merge.cc merge_checks.cc scrub.cc
  LINKS opgrid_edits opgrid_program opgrid_report)
