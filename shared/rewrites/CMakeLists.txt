opgrid_library(rewrites
  SOURCES apply.cc facts.cc replacement.cc splice.cc rules/break_fusion.cc
          rules/expand_to_concat.cc rules/expand_to_mul.cc rules/fold_constants.cc
          rules/freeze_shapes.cc rules/gather_to_slices.cc rules/gemm_to_matmul.cc
          rules/inline_if.cc rules/negate_twice.cc rules/pad_to_slices.cc rules/pin_inputs.cc
          rules/pow_to_mul.cc rules/scatter_to_slices.cc rules/softmax_on_last_axis.cc
          rules/split_to_slices.cc rules/stuff_kernel.cc rules/tile_to_concat.cc rules/unroll.cc
          rules/upsample_to_resize.cc rules/where_to_slices.cc
  LINKS opgrid_editing opgrid_graph_job)
