opgrid_test(planning SOURCES input_flags_test.cc planner_test.cc LINKS opgrid_planning ONNX::onnx)
add_dependencies(planning_test opgrid-graph)
