opgrid_library(LINKS shared_base)
# At -O2, GCC vectorises only loops of a known length.
target_compile_options(shared_tensors PRIVATE -ftree-vectorize)
