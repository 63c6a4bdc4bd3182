function(opgrid_proto_library name)
  cmake_parse_arguments(ARG "GRPC" "" "PROTOS;LINKS" ${ARGN})
  add_library(opgrid_${name} STATIC ${ARG_PROTOS})
  target_link_libraries(opgrid_${name} PUBLIC ${ARG_LINKS})
  target_include_directories(opgrid_${name} SYSTEM PUBLIC "${CMAKE_CURRENT_BINARY_DIR}")
  target_compile_options(opgrid_${name} PRIVATE -w)
  protobuf_generate(TARGET opgrid_${name} PROTOS ${ARG_PROTOS})
  if(ARG_GRPC)
    protobuf_generate(TARGET opgrid_${name} PROTOS ${ARG_PROTOS} LANGUAGE grpc
      GENERATE_EXTENSIONS .grpc.pb.h .grpc.pb.cc
      PLUGIN "protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>")
  endif()
endfunction()

opgrid_proto_library(records
  PROTOS opgrid/v1/error_profile.proto opgrid/v1/plan.proto opgrid/v1/trial.proto
  LINKS protobuf::libprotobuf)

opgrid_proto_library(graph_job
  PROTOS opgrid/v1/derivation.proto opgrid/v1/graph_job.proto opgrid/v1/narrowing.proto
         opgrid/v1/rewriting.proto
  LINKS opgrid_records)

opgrid_proto_library(results
  PROTOS opgrid/v1/comparison.proto opgrid/v1/fix.proto opgrid/v1/result.proto opgrid/v1/run.proto
         opgrid/v1/worker.proto
  LINKS opgrid_records)

opgrid_proto_library(services GRPC
  PROTOS opgrid/v1/blob_service.proto opgrid/v1/job_service.proto opgrid/v1/run_service.proto
  LINKS opgrid_results gRPC::grpc++)

opgrid_proto_library(farm_service GRPC
  PROTOS opgrid/v1/farm_service.proto
  LINKS opgrid_results gRPC::grpc++)

opgrid_proto_library(export_records PROTOS opgrid/v1/export.proto LINKS opgrid_results)
