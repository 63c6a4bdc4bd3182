// d = x - mean(x), d / Sqrt(mean(d * d) + epsilon)  =>  LayerNormalization(x, ones)
//
// Over the last axis, whose size must be fixed.

#include "graph/rewrites/patterns/matching.h"
#include "graph/rewrites/registry.h"

namespace opgrid {
namespace {

/// What the value is the mean of, over the last axis. Empty if it is no such mean.
std::string MeanOperand(Replacement& with, const std::string& value) {
  const onnx::NodeProto* mean = WriterIf(with, value, "ReduceMean");
  if (mean == nullptr || IntAttribute(*mean, "keepdims", 1) == 0) return "";
  const Expected<Sizes> axes = NodeDraft(with, *mean).Integers("axes");
  return axes == Sizes{-1} || axes == Sizes{with.RankOf(0).value_or(0) - 1} ? mean->input(0) : "";
}

bool IsSquareOf(const Replacement& with, const std::string& square, const std::string& value) {
  if (const onnx::NodeProto* power = WriterIf(with, square, "Pow")) {
    return power->input(0) == value && LoneNumber(with.FactOf(power->input(1))) == 2;
  }
  const onnx::NodeProto* product = WriterIf(with, square, "Mul");
  return product != nullptr && product->input(0) == value && product->input(1) == value;
}

}  // namespace

Expected<> FuseLayerNorm(Replacement& with) {
  const onnx::NodeProto& node = with.node();
  if (with.opset() < 17) return Invalid("LayerNormalization came with opset 17");
  if (StandardOp(node) != "Div") return Invalid("it is no division");
  const onnx::NodeProto* centring = WriterIf(with, node.input(0), "Sub");
  const onnx::NodeProto* root = WriterIf(with, node.input(1), "Sqrt");
  const onnx::NodeProto* sum = root == nullptr ? nullptr : WriterIf(with, root->input(0), "Add");
  if (centring == nullptr || sum == nullptr ||
      MeanOperand(with, centring->input(1)) != centring->input(0) ||
      !IsSquareOf(with, MeanOperand(with, sum->input(0)), node.input(0))) {
    return Invalid("it has no such pattern");
  }
  const std::optional<double> epsilon = LoneNumber(with.FactOf(sum->input(1)));
  if (!epsilon) return Invalid("its epsilon is not a constant");
  const Term x(with, centring->input(0));
  return x
      .Call("LayerNormalization", {x.Table({TRY(with.SizeOf(0, -1))}, [](int64_t) { return 1; })},
            {onnx::MakeAttribute("axis", int64_t{-1}),
             onnx::MakeAttribute("epsilon", static_cast<float>(*epsilon))})
      .Give();
}

}  // namespace opgrid
