#include "graph/core/operators.h"

#include <absl/strings/str_split.h>
#include <onnx/defs/schema.h>

#include <algorithm>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

#include "shared/models/traversal.h"

namespace opgrid {
namespace {

using Names = std::unordered_set<std::string_view>;
using Slots = std::unordered_map<std::string_view, std::vector<int>>;

Names Words(std::string_view text) { return absl::StrSplit(text, ' '); }

bool Lists(const Slots& slots, const onnx::NodeProto& node, int slot) {
  const auto found = slots.find(StandardOp(node));
  return found != slots.end() && std::ranges::contains(found->second, slot);
}

/// Settings that decide the shapes of the outputs.
const Slots& ShapeSettings() {
  // clang-format off
  static const Slots slots = {
      {"AffineGrid", {1}}, {"BlackmanWindow", {0}}, {"CenterCropPad", {1}}, {"Col2Im", {1, 2}},
      {"Compress", {1}}, {"ConstantOfShape", {0}}, {"DFT", {1, 2}}, {"Expand", {1}},
      {"HammingWindow", {0}}, {"HannWindow", {0}}, {"If", {0}}, {"Loop", {0, 1}},
      {"MaxUnpool", {2}}, {"MelWeightMatrix", {0, 1, 2, 3, 4}}, {"NonMaxSuppression", {2, 3, 4}},
      {"OneHot", {1}}, {"Pad", {1, 3}}, {"Range", {0, 1, 2}}, {"ReduceL1", {1}}, {"ReduceL2", {1}},
      {"ReduceLogSum", {1}}, {"ReduceLogSumExp", {1}}, {"ReduceMax", {1}}, {"ReduceMean", {1}},
      {"ReduceMin", {1}}, {"ReduceProd", {1}}, {"ReduceSum", {1}}, {"ReduceSumSquare", {1}},
      {"Reshape", {1}}, {"Resize", {1, 2, 3}}, {"STFT", {1, 3}}, {"SequenceAt", {1}},
      {"SequenceErase", {1}}, {"SequenceInsert", {2}}, {"Slice", {1, 2, 3, 4}}, {"Split", {1}},
      {"SplitToSequence", {1}}, {"Squeeze", {1}}, {"Tile", {1, 2}}, {"TopK", {1}},
      {"Unsqueeze", {1}}, {"Upsample", {1}}};
  // clang-format on
  return slots;
}

const Slots& OtherSettings() {
  // clang-format off
  static const Slots slots = {
      {"Attention", {6}}, {"Clip", {1, 2}}, {"CumProd", {1}}, {"CumSum", {1}}, {"Dropout", {1, 2}},
      {"GRU", {4}}, {"Gather", {1}}, {"GatherElements", {1}}, {"GatherND", {1}}, {"LSTM", {4}},
      {"MaxUnpool", {1}}, {"OneHot", {0, 2}}, {"Pad", {2}}, {"Pow", {1}}, {"RNN", {4}},
      {"ReverseSequence", {1}}, {"RoiAlign", {2}}, {"RotaryEmbedding", {3}}, {"Scatter", {1}},
      {"ScatterElements", {1}}, {"ScatterND", {1}}, {"TensorScatter", {2}}, {"Trilu", {1}}};
  // clang-format on
  return slots;
}

}  // namespace

bool Configures(const onnx::NodeProto& node, int slot, const Value& value) {
  // Exporters put plug-ins in the default domain too.
  if (!StandardOp(node).empty() && onnx::OpSchemaRegistry::Schema(node.op_type()) != nullptr) {
    return Lists(ShapeSettings(), node, slot) || Lists(OtherSettings(), node, slot);
  }
  // Others have no table. Weights are floats or narrow integers, and ONNX Runtime's own quantised
  // operators have int32 vectors as biases.
  constexpr int64_t kLongestList = 8;
  const bool is_short_list =
      value.shape.size() == 1 && value.shape[0] <= kLongestList && node.domain() != "com.microsoft";
  return value.type == kInt64 ||
         ((value.type == kInt32 || value.type == kBool) && (value.shape.empty() || is_short_list));
}

bool OnlyMovesData(const onnx::NodeProto& node) {
  static const Names names = Words(
      "Abs CenterCropPad Clip Compress Concat ConcatFromSequence DepthToSpace Expand Flatten "
      "Gather GatherElements GatherND GlobalMaxPool Max MaxPool Min Neg Pad ReduceMax ReduceMin "
      "Relu ReverseSequence SequenceAt SequenceConstruct SequenceErase SequenceInsert Slice "
      "SpaceToDepth Split SplitToSequence Tile TopK Transpose Trilu Where");
  return names.contains(StandardOp(node)) || KeepsLayout(node);
}

bool KeepsLayout(const onnx::NodeProto& node) {
  static const Names names = Words("Cast Flatten Identity Reshape Squeeze Unsqueeze");
  return names.contains(StandardOp(node));
}

bool IsElementwise(const onnx::NodeProto& node) {
  static const Names names = Words(
      "Abs Acos Acosh Add And Asin Asinh Atan Atanh Cast Ceil Celu Clip Cos Cosh Div Elu Equal Erf "
      "Exp Floor Gelu Greater GreaterOrEqual HardSigmoid HardSwish Identity IsInf IsNaN LeakyRelu "
      "Less LessOrEqual Log Max Mean Min Mish Mod Mul Neg Not Or PRelu Pow Reciprocal Relu Round "
      "Selu Shrink Sigmoid Sign Sin Sinh Softplus Softsign Sqrt Sub Sum Swish Tan Tanh "
      "ThresholdedRelu Where Xor");
  return names.contains(StandardOp(node));
}

bool AlwaysDraws(const onnx::NodeProto& node) {
  static const Names names =
      Words("Bernoulli Multinomial RandomNormal RandomNormalLike RandomUniform RandomUniformLike");
  return names.contains(StandardOp(node));
}

bool Accumulates(const onnx::NodeProto& node) {
  static const Names names = Words(
      "AveragePool Conv ConvTranspose CumSum DFT Det Einsum FusedConv FusedGemm FusedMatMul GRU "
      "Gemm GlobalAveragePool GroupNormalization InstanceNormalization LSTM LayerNormalization "
      "MatMul Mean MeanVarianceNormalization RNN ReduceLogSum ReduceMean ReduceSum STFT "
      "SkipLayerNormalization Sum");
  return names.contains(node.op_type());
}

bool DecidesShape(const onnx::NodeProto& node, int slot) {
  static const Names by_data = Words("Loop NonMaxSuppression NonZero StringSplit Unique");
  return by_data.contains(StandardOp(node)) || Lists(ShapeSettings(), node, slot);
}

bool Quantises(const onnx::NodeProto& node) {
  const std::string& op = node.op_type();
  return op.ends_with("QuantizeLinear") || op.starts_with("QLinear") || op == "QGemm";
}

bool QuantisesInside(const onnx::NodeProto& node) {
  const std::string& op = node.op_type();
  return op == "DynamicQuantizeMatMul" || op == "DynamicQuantizeLSTM" ||
         (op == "MatMulNBits" && IntAttribute(node, "accuracy_level") == 4);
}

}  // namespace opgrid
