#pragma once

#include <algorithm>
#include <array>
#include <ranges>
#include <string_view>

namespace opgrid {

enum class RewriteScope {
  kBarrier,        ///< Keeps nodes apart that only fail together.
  kForm,           ///< Gives any operator another spelling, rank or type.
  kOperator,       ///< Puts other operators in a node's place.
  kLastResort,     ///< Does so too, with no knowledge of what is good for the operator.
  kApproximation,  ///< Does so too, and changes the values a little. Only for a bundle.
  kInContext,      ///< Does so too, but a node's case does not show whether it can.
  // The rest go through the whole model.
  kPattern,    ///< Fuses what it finds. `ops` has the operators that this may remove.
  kOpset,      ///< Converts it.
  kEnds,       ///< Gives an accelerator something to start from.
  kScalars,    ///< Gives its scalar inputs an axis.
  kFloat16,    ///< Changes its inner ranges to suit that precision.
  kQuantised,  ///< Does so for int8 and int16.
  kTidying,    ///< Changes only how it is written down.
  kModel,      ///< Simplifies it.
  kInterface,  ///< Does so too, and makes it take fewer inputs.
};

struct RewriteEntry {
  std::string_view name;
  RewriteScope scope;
  /// With a space between them. Empty for all.
  std::string_view ops;
  /// What it does to the nodes, for people.
  std::string_view summary;
  /// What a kOpset converts to.
  uint32_t opset = 0;

  bool IsForWholeModel() const { return scope >= RewriteScope::kPattern; }
  bool Takes(std::string_view op) const {
    return ops.empty() || std::ranges::any_of(std::views::split(ops, ' '), [&](auto word) {
             return std::string_view(word) == op;
           });
  }
};

// clang-format off
/// Every rewrite, in order of preference. graph/rewrites/registry.h has the code for each.
inline constexpr auto kRewriteCatalog = [] {
  using enum RewriteScope;
  constexpr std::string_view kMayBeIdle =
      "Identity Dropout Cast CastLike Reshape Flatten Expand Tile Concat Sum Mean Max Min";
  return std::to_array<RewriteEntry>({
      {"break-fusion", kBarrier, "", "put a Mul by 1 before it"},
      {"negate-twice", kBarrier, "", "put two Negs before it"},
      {"positive-axes", kForm, "", "axes counted from the front"},
      {"drop-defaults", kForm, "", "defaults left out"},
      {"write-defaults", kForm, "", "defaults written out"},
      {"softmax-on-last-axis", kOperator, "Softmax LogSoftmax Hardmax",
       "made to work on the last axis"},
      {"lift-to-4d", kForm, "", "given four axes"},
      {"flatten-to-2d", kForm, "", "given two axes"},
      {"axis-to-channels", kForm, "", "made to work on the channels"},
      {"match-ranks", kForm, "", "inputs given the same rank"},
      {"expand-operands", kForm, "", "inputs given the same shape"},
      {"narrow-types", kForm, "", "given types that NPUs have"},
      {"cut-into-pieces", kForm, "", "cut into pieces along its longest axis"},
      {"drop-no-op", kOperator, kMayBeIdle, "removed, since it changes nothing"},
      {"no-op-to-negs", kOperator, kMayBeIdle, "replaced by two Negs, since it changes nothing"},
      {"to-reshape", kOperator, "Flatten Squeeze Unsqueeze Transpose Expand Tile",
       "replaced by a Reshape"},
      {"reshape-to-squeeze", kOperator, "Reshape", "replaced by a Squeeze or an Unsqueeze"},
      {"scalar-by-mean", kOperator, "Reshape Squeeze", "replaced by the mean of its one element"},
      {"split-to-slices", kOperator, "Split", "replaced by Slices"},
      {"gather-to-slices", kOperator, "Gather", "replaced by Slices"},
      {"scatter-to-slices", kOperator, "ScatterND", "replaced by Slices"},
      {"where-to-slices", kOperator, "Where", "replaced by Slices"},
      {"pad-to-slices", kOperator, "Pad", "replaced by Slices"},
      {"pad-to-concat", kOperator, "Pad", "replaced by Concats with constants"},
      {"slice-each-axis", kOperator, "Slice", "made to take one axis at a time, forwards"},
      {"slice-in-rows", kOperator, "Slice", "made to take rows of a long axis"},
      {"concat-in-pairs", kOperator, "Concat", "made to join two inputs at a time"},
      {"moves-to-slices", kOperator,
       "CenterCropPad Compress GatherElements GatherND MaxUnpool ReverseSequence Scatter "
       "ScatterElements Slice TensorScatter Trilu",
       "replaced by Slices"},
      {"moves-to-gather", kOperator,
       "CenterCropPad Compress GatherElements GatherND MaxUnpool Pad ReverseSequence Scatter "
       "ScatterElements ScatterND TensorScatter Trilu",
       "replaced by one Gather"},
      {"scatter-in-rounds", kOperator, "ScatterElements ScatterND",
       "replaced by arithmetic on the moved updates"},
      {"look-up-by-marks", kOperator, "Gather GatherElements OneHot",
       "computed with floats that mark each index"},
      {"cast-by-table", kOperator, "Cast", "replaced by a Gather from a table of all bytes"},
      {"trilu-to-mul", kOperator, "Trilu", "replaced by a Mul with a triangle of ones"},
      {"expand-to-concat", kOperator, "Expand", "replaced by copies of its input"},
      {"expand-to-mul", kOperator, "Expand", "replaced by a Mul with ones"},
      {"tile-to-concat", kOperator, "Tile", "replaced by copies of its input"},
      {"transpose-in-steps", kOperator, "Transpose", "replaced by Transposes of two axes each"},
      {"blocks-to-transpose", kOperator, "DepthToSpace SpaceToDepth", "replaced by a Transpose"},
      {"blocks-to-conv", kOperator, "DepthToSpace SpaceToDepth", "replaced by a convolution"},
      {"pow-to-mul", kOperator, "Pow", "replaced by Muls"},
      {"other-arithmetic", kOperator,
       "Abs Add Clip Div Max Mean Min Mod Mul Neg Pow Reciprocal Relu Sub Sum",
       "replaced by other arithmetic"},
      {"formula", kOperator,
       "Acos Acosh Asin Asinh Atanh Ceil Celu Cos Cosh Elu Floor Gelu HardSigmoid HardSwish "
       "LeakyRelu Mish Round Selu Shrink Sigmoid Sin Sinh Softplus Softsign Swish Tan Tanh "
       "ThresholdedRelu",
       "replaced by its formula"},
      {"by-relu", kOperator, "Abs Clip Max Min PRelu Reciprocal Sign", "written with Relus or Clips"},
      {"by-exp", kOperator, "Exp Mish Sigmoid Softplus Sqrt Tanh",
       "written with Exp, Log or Sigmoid"},
      {"by-pow", kOperator, "Div Reciprocal Sqrt", "written with a Pow"},
      {"by-roots", kOperator, "Div Reciprocal", "written with an inverse square root"},
      {"series", kOperator, "Atan Cos Erf Log Sin",
       "replaced by a polynomial"},
      {"floor-by-digits", kOperator, "Floor", "computed one binary digit at a time"},
      {"other-comparison", kOperator, "Greater GreaterOrEqual IsInf IsNaN Less LessOrEqual",
       "replaced by another comparison"},
      {"logic-as-floats", kOperator,
       "And Cast Equal Greater GreaterOrEqual Less LessOrEqual Not Or Where Xor",
       "computed with floats that are 0 or 1"},
      {"integers-as-floats", kOperator,
       "ConvInteger DequantizeLinear DynamicQuantizeLinear MatMulInteger QLinearConv "
       "QLinearMatMul QuantizeLinear",
       "computed with floats that are whole numbers"},
      {"reduce-to-pool", kOperator,
       "GlobalAveragePool GlobalMaxPool ReduceMax ReduceMean ReduceSum",
       "replaced by a pool"},
      {"reduce-formula", kOperator,
       "GlobalAveragePool GlobalLpPool GlobalMaxPool ReduceL1 ReduceL2 ReduceLogSum "
       "ReduceLogSumExp ReduceMean ReduceMin ReduceSum ReduceSumSquare",
       "written with another reduction"},
      {"reduce-each-axis", kOperator, "ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum",
       "made to take one axis at a time"},
      {"reduce-to-matmul", kOperator, "GlobalAveragePool ReduceMean ReduceSum",
       "replaced by a MatMul with a constant"},
      {"reduce-by-halves", kOperator,
       "GlobalAveragePool GlobalMaxPool ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum",
       "replaced by joining halves"},
      {"select-by-arithmetic", kOperator, "ArgMax ArgMin Hardmax", "computed with ReduceMax"},
      {"topk-by-ranks", kOperator, "TopK", "computed by comparing every pair"},
      {"norm-formula", kOperator,
       "BatchNormalization GroupNormalization InstanceNormalization LRN LayerNormalization "
       "LogSoftmax LpNormalization RMSNormalization Softmax",
       "replaced by its formula"},
      {"by-softmax", kOperator, "LogSoftmax", "written with a Softmax"},
      {"by-softplus", kOperator, "LogSoftmax ReduceLogSumExp",
       "computed by joining halves with a Softplus"},
      {"loss-formula", kOperator, "NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss",
       "replaced by its formula"},
      {"pool-to-global", kOperator, "AveragePool MaxPool", "replaced by a global pool"},
      {"pad-beforehand", kOperator, "AveragePool Conv MaxPool", "padding moved into a Pad"},
      {"pool-in-stages", kOperator, "AveragePool GlobalAveragePool GlobalMaxPool MaxPool",
       "replaced by smaller pools"},
      {"pool-to-conv", kOperator, "AveragePool LpPool", "replaced by a Conv"},
      {"pool-by-taps", kOperator, "AveragePool MaxPool", "computed from shifted Slices"},
      {"indices-by-taps", kOperator, "MaxPool", "indices computed from shifted Slices"},
      {"stuff-kernel", kOperator, "ConvTranspose Conv", "dilation replaced by zeros in the kernel"},
      {"conv3d-to-conv2d", kOperator, "Conv", "replaced by a two-dimensional Conv"},
      {"samples-to-channels", kOperator, "Conv",
       "made to take blocks of a long signal as channels"},
      {"conv-to-matmul", kOperator, "Conv", "replaced by a MatMul with shifted Slices"},
      {"deconv-to-blocks", kOperator, "ConvTranspose", "replaced by a Conv and a DepthToSpace"},
      {"deconv-to-conv", kOperator, "ConvTranspose",
       "replaced by a Conv of its input with zeros between"},
      {"gemm-to-matmul", kOperator, "Gemm", "replaced by MatMul and Add"},
      {"einsum-to-matmul", kOperator, "Einsum", "replaced by Transposes and MatMuls"},
      {"matmul-to-conv", kOperator, "MatMul", "replaced by a Conv"},
      {"matmul-by-batch", kOperator, "MatMul", "replaced by one MatMul for each batch"},
      {"matmul-to-sum", kOperator, "MatMul", "replaced by a Mul and a ReduceSum"},
      {"fourier-to-matmul", kOperator, "DFT STFT",
       "replaced by a MatMul or a Conv with sines and cosines"},
      {"cofactors", kOperator, "Det", "replaced by its formula"},
      {"axes-by-matmul", kOperator,
       "AveragePool CenterCropPad CumSum Gather Pad Resize Slice Tile Upsample",
       "replaced by a MatMul along each axis"},
      {"axes-by-gather", kOperator, "Resize Upsample",
       "replaced by weighted Gathers along each axis"},
      {"grid-to-matmul", kOperator, "GridSample", "replaced by a MatMul with each point's weights"},
      {"grid-to-gather", kOperator, "GridSample", "replaced by Gathers of each point's neighbours"},
      {"regions-to-matmul", kOperator, "RoiAlign", "replaced by MatMuls with each box's weights"},
      {"deformed-to-grid", kOperator, "DeformConv", "replaced by a GridSample and a Conv"},
      {"slice-last-state", kOperator, "GRU LSTM RNN", "last state taken from the first output"},
      {"only-forwards", kOperator, "GRU LSTM RNN", "replaced by layers that run forwards"},
      {"lengths-to-gates", kOperator, "GRU LSTM",
       "lengths replaced by an input that makes the gates hold"},
      {"unroll", kOperator, "DynamicQuantizeLSTM GRU LSTM RNN", "unrolled into MatMuls"},
      {"unroll-loop", kOperator, "Loop Scan", "replaced by its body, once for each trip"},
      {"if-to-where", kOperator, "If", "replaced by both branches and a Where"},
      {"upsample-to-resize", kOperator, "Upsample",
       "replaced by Resize, with the model raised to opset 11"},
      {"function-body", kLastResort, "", "replaced by the body that ONNX defines it by"},
      {"one-matrix", kLastResort,
       "AffineGrid AveragePool CenterCropPad Col2Im Compress Concat Conv ConvTranspose DFT "
       "DeformConv DepthToSpace Einsum Expand Gather GatherElements GatherND Gemm GridSample "
       "MatMul MaxUnpool Pad Resize ReverseSequence RoiAlign STFT Scatter ScatterElements "
       "ScatterND Slice SpaceToDepth TensorScatter Tile Transpose Trilu",
       "replaced by one MatMul with a constant"},
      {"approximate-erf", kApproximation, "Erf Gelu", "approximated with a Tanh"},
      {"inline-if", kInContext, "If", "replaced by the branch that it always takes"},
      {"remove-sequences", kPattern,
       "ConcatFromSequence SequenceAt SequenceConstruct SequenceEmpty SequenceInsert "
       "SplitToSequence",
       "replaced sequences by their tensors"},
      {"drop-idle-inputs", kPattern, "CastLike Concat Slice Split",
       "dropped the inputs that are empty or only give a type"},
      {"drop-cast-pairs", kPattern, "Cast",
       "dropped the Casts of whole numbers to integers and back"},
      {"widen-indices", kPattern, "Cast", "made each Cast that gives indices give int64"},
      {"remove-booleans", kPattern, "And Equal Greater GreaterOrEqual Less LessOrEqual Not Or Xor",
       "computed each condition and its use with floats"},
      {"fuse-gelu", kPattern, "Erf", "wrote each Gelu in the form that compilers know"},
      {"fuse-hard-swish", kPattern, "Clip Div HardSigmoid", "fused each HardSwish"},
      {"fuse-layer-norm", kPattern, "Div Pow ReduceMean Sqrt", "fused each LayerNormalization"},
      {"to-opset-13", kOpset, "", "converted to opset 13", 13},
      {"to-opset-11", kOpset, "", "converted to opset 11", 11},
      {"to-opset-18", kOpset, "", "converted to opset 18", 18},
      {"convs-at-ends", kEnds, "", "put a Conv that changes nothing at each input and output"},
      {"widen-scalars", kScalars, "", "gave each scalar input the shape [1]"},
      {"scale-into-range", kFloat16, "", "scaled the values that do not fit float16"},
      {"shrink-mask", kQuantised, "", "made the attention mask just large enough"},
      {"equalise-channels", kQuantised, "", "moved the scales of wide channels into the next weights"},
      {"tidy", kTidying, "",
       "inlined local functions, sorted the nodes and dropped those that are unused"},
      {"fold-constants", kModel, "", "folded constants"},
      {"pin-inputs", kInterface, "", "took the pinned inputs for constants, and folded them"},
      {"freeze-shapes", kInterface, "", "fixed the shapes of the inputs, and folded constants"},
  });
}();
// clang-format on

/// Null if there is none of that name.
inline const RewriteEntry* FindRewrite(std::string_view name) {
  const auto found = std::ranges::find(kRewriteCatalog, name, &RewriteEntry::name);
  return found == kRewriteCatalog.end() ? nullptr : &*found;
}

}  // namespace opgrid
