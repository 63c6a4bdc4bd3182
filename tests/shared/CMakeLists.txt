opgrid_test(base
  SOURCES base/fair_semaphore_test.cc base/text_test.cc
          blobs/blob_store_test.cc process/subprocess_test.cc
          tensors/element_type_test.cc tensors/magnitudes_test.cc
  LINKS shared_blobs shared_process shared_tensors)
opgrid_test(compare
  SOURCES compare/compare_test.cc compare/model_output_test.cc compare/task_measures_test.cc
  LINKS shared_compare)
opgrid_test(planning
  SOURCES planning/planner_test.cc sources/input_flags_test.cc
  LINKS shared_planning ONNX::onnx)
add_dependencies(planning_test opgrid-graph)
opgrid_test(toolchains SOURCES toolchains/toolchain_test.cc LINKS worker_fingerprint)
