# A result is reused only if the same code judged it, so that code's digest is in each fingerprint.
set(judging_patterns
  shared/compare/* shared/process/subprocess.* shared/results/verdict.* shared/tensors/*
  shared/models/input_shapes.* shared/results/shortage.*
  worker/boards/*.cc worker/boards/*.h worker/boards/scripts/* worker/judging/* worker/runners/*)
list(TRANSFORM judging_patterns PREPEND "${PROJECT_SOURCE_DIR}/")
file(GLOB judging_sources CONFIGURE_DEPENDS ${judging_patterns})
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${judging_sources})
set(judging_digest "")
foreach(source IN LISTS judging_sources)
  file(SHA256 "${source}" source_digest)
  string(SHA256 judging_digest "${judging_digest}${source_digest}")
endforeach()
file(CONFIGURE OUTPUT judging_digest.cc CONTENT
  "namespace opgrid { const char* JudgingDigest() { return \"${judging_digest}\"; } }\n")

opgrid_library(LINKS shared_toolchains)
opgrid_add_generated(worker_fingerprint judging_digest.cc)
