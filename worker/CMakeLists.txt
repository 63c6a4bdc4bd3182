# A result is reused only if the same code judged it, so that code's digest is in each fingerprint.
file(GLOB judging_sources CONFIGURE_DEPENDS
  boards/*.cc boards/*.h boards/scripts/* compare/* judging/* runners/*
  ../shared/process/subprocess.* ../shared/results/verdict.* ../shared/tensors/*.cc
  ../shared/tensors/*.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${judging_sources})
set(judging_digest "")
foreach(source IN LISTS judging_sources)
  file(SHA256 "${source}" source_digest)
  string(SHA256 judging_digest "${judging_digest}${source_digest}")
endforeach()
file(CONFIGURE OUTPUT judging_digest.cc CONTENT
  "namespace opgrid { const char* JudgingDigest() { return \"${judging_digest}\"; } }\n")
add_library(opgrid_judging_digest STATIC "${CMAKE_CURRENT_BINARY_DIR}/judging_digest.cc")

opgrid_library(compare
  SOURCES compare/error_profile.cc compare/outputs.cc compare/tensors.cc
  LINKS opgrid_tolerance opgrid_verdicts)

opgrid_library(judging
  SOURCES judging/branches.cc judging/control.cc judging/examiner.cc judging/judge.cc
          runners/adapter_messages.cc runners/adapter_runner.cc runners/command_runner.cc
          runners/container.cc runners/output_watcher.cc runners/runner.cc runners/tool_process.cc
  LINKS opgrid_blobs opgrid_compare opgrid_toolchains ONNX::onnx_proto)

add_subdirectory(boards)

opgrid_program(opgrid-worker
  SOURCES main.cc leasing/fetcher.cc leasing/held_leases.cc leasing/job_client.cc
          leasing/leftovers.cc leasing/slot.cc leasing/station.cc leasing/worker.cc
          leasing/worker_blobs.cc
  LINKS opgrid_boards opgrid_judging_digest opgrid_program opgrid_rpc opgrid_storage)
# In an image, its libraries lie beside it.
set_property(TARGET opgrid-worker APPEND PROPERTY BUILD_RPATH "$ORIGIN/../lib")
