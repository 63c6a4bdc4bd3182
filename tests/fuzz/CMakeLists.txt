# tests/fuzz/run builds the fuzzer with Clang. This target only gives the linter its flags.
add_library(fuzz_parsers OBJECT parsers.cc)
target_link_libraries(fuzz_parsers PRIVATE shared_sources)
