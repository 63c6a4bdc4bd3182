# Clang with its sanitizers and libFuzzer. tests/sanitizers/run and tests/fuzz/run create it.
channels:
  - conda-forge
dependencies:
  - clang=22.1
  - clangxx=22.1
  - compiler-rt=22.1
  - llvm-tools=22.1  # for llvm-symbolizer
