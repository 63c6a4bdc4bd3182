cmake_minimum_required(VERSION 4.0)
project(opgrid VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Programs find each other side by side, and their data in ../share/opgrid.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

# re2 sets this later, and a second configure would then change every compile command.
set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Boost CONFIG REQUIRED COMPONENTS url)
find_package(CLI11 CONFIG REQUIRED)
find_package(Protobuf CONFIG REQUIRED)
find_package(gRPC CONFIG REQUIRED)
find_package(hiredis CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(ONNX CONFIG REQUIRED)
find_package(onnxruntime CONFIG REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(prometheus-cpp CONFIG REQUIRED)
find_package(re2 CONFIG REQUIRED)
find_package(spdlog CONFIG REQUIRED)
find_package(yaml-cpp CONFIG REQUIRED)

include(cmake/targets.cmake)

add_subdirectory(proto)
add_subdirectory(shared)
add_subdirectory(coordinator)
add_subdirectory(worker)
add_subdirectory(cli)
add_subdirectory(tests EXCLUDE_FROM_ALL)

find_program(REDIS_SERVER redis-server REQUIRED)
opgrid_link_into_build("${REDIS_SERVER}" bin/redis-server)
opgrid_link_into_build("${PROJECT_SOURCE_DIR}/deploy/toolchains" share/opgrid/toolchains)
opgrid_link_into_build("${PROJECT_SOURCE_DIR}/worker/adapters" share/opgrid/adapters)
opgrid_link_into_build("${PROJECT_SOURCE_DIR}/deploy/images" share/opgrid/images)

include(cmake/install.cmake)
