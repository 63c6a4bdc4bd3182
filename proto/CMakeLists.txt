file(GLOB protos CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" opgrid/v1/*.proto)
set(services ${protos})
list(FILTER services INCLUDE REGEX "_service\\.proto$")

# A program gets only the files that it uses, so one without a service does not load gRPC.
add_library(proto STATIC)
target_link_libraries(proto PUBLIC protobuf::libprotobuf gRPC::grpc++)
target_include_directories(proto SYSTEM PUBLIC "${CMAKE_CURRENT_BINARY_DIR}")
target_compile_options(proto PRIVATE -w)
protobuf_generate(TARGET proto PROTOS ${protos})
protobuf_generate(TARGET proto PROTOS ${services} LANGUAGE grpc
  GENERATE_EXTENSIONS .grpc.pb.h .grpc.pb.cc
  PLUGIN "protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>")
