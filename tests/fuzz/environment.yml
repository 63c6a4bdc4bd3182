# libFuzzer and the sanitizers. tests/fuzz/run creates it.
channels:
  - conda-forge
dependencies:
  - clang=22.1
  - clangxx=22.1
  - compiler-rt=22.1
