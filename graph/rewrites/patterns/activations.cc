// x * 0.5 * (1 + Erf(x * 0.7071))  =>  Gelu(x)
// x * Clip(x + 3, 0, 6) / 6        =>  HardSwish(x)
//
// A toolchain may place the fused operator and not its parts. The factors may come in any order.
// Where the opset has no Gelu, they are put into the order of PyTorch's exporter, which compilers
// match.

#include <functional>
#include <numbers>
#include <vector>

#include "graph/rewrites/patterns/matching.h"
#include "graph/rewrites/registry.h"

namespace opgrid {
namespace {

/// A product, with its constant factors taken together.
struct Factors {
  std::vector<std::string> values;
  double scale = 1;
};

/// `depth` is how many products further back it may look.
void CollectFactors(const Replacement& with, const onnx::NodeProto& node, int depth,
                    Factors& factors) {
  for (int slot = 0; slot < 2; ++slot) {
    const Fact& input = with.FactOf(node.input(slot));
    const bool divides = slot == 1 && node.op_type() == "Div";
    const onnx::NodeProto* writer = input.writer;
    if (const std::optional<double> number = LoneNumber(input);
        number && input.Shape()->size() <= 1) {
      factors.scale *= divides ? 1 / *number : *number;
    } else if (divides) {
      factors.scale = NAN;
    } else if (depth > 0 && writer != nullptr &&
               (StandardOp(*writer) == "Mul" || StandardOp(*writer) == "Div")) {
      CollectFactors(with, *writer, depth - 1, factors);
    } else {
      factors.values.push_back(node.input(slot));
    }
  }
}

/// What has `number` added to it to give the value. Empty if nothing has.
std::string WithoutAddend(const Replacement& with, const std::string& value, double number) {
  const onnx::NodeProto* sum = WriterIf(with, value, "Add");
  for (int slot = 0; sum != nullptr && slot < 2; ++slot) {
    if (IsAbout(LoneNumber(with.FactOf(sum->input(slot))), number)) return sum->input(1 - slot);
  }
  return "";
}

bool IsGeluGate(const Replacement& with, const std::string& gate, const std::string& x) {
  const onnx::NodeProto* erf = WriterIf(with, WithoutAddend(with, gate, 1), "Erf");
  const onnx::NodeProto* scaled = erf == nullptr ? nullptr : with.FactOf(erf->input(0)).writer;
  if (scaled == nullptr || (StandardOp(*scaled) != "Mul" && StandardOp(*scaled) != "Div"))
    return false;
  Factors inner;
  CollectFactors(with, *scaled, 0, inner);
  return inner.values == std::vector{x} && IsAbout(inner.scale, 1 / std::numbers::sqrt2);
}

bool IsHardSwishGate(Replacement& with, const std::string& gate, const std::string& x,
                     double scale) {
  if (const onnx::NodeProto* sigmoid = WriterIf(with, gate, "HardSigmoid")) {
    const NodeDraft read(with, *sigmoid);
    return sigmoid->input(0) == x && IsAbout(scale, 1) && IsAbout(read.Real("alpha"), 1.0 / 6) &&
           IsAbout(read.Real("beta"), 0.5);
  }
  const onnx::NodeProto* clip = WriterIf(with, gate, "Clip");
  return clip != nullptr && clip->input_size() == 3 && IsAbout(scale, 1.0 / 6) &&
         LoneNumber(with.FactOf(clip->input(1))) == 0 &&
         LoneNumber(with.FactOf(clip->input(2))) == 6 &&
         WithoutAddend(with, clip->input(0), 3) == x;
}

/// Calls `fuse` with each reading of the node as x * gate * scale, until one gives a result.
Expected<> FuseProduct(
    Replacement& with,
    const std::function<std::optional<Term>(const Term& x, const std::string& gate, double scale)>&
        fuse) {
  const std::string_view op = StandardOp(with.node());
  if (op != "Mul" && op != "Div") return Invalid("it is no product");
  for (const int depth : {0, 1}) {
    Factors factors;
    CollectFactors(with, with.node(), depth, factors);
    for (size_t at = 0; factors.values.size() == 2 && at < 2; ++at) {
      const std::optional<Term> fused =
          fuse(Term(with, factors.values[at]), factors.values[1 - at], factors.scale);
      if (fused) return fused->Give();
    }
  }
  return Invalid("it has no such pattern");
}

}  // namespace

Expected<> FuseGelu(Replacement& with) {
  return FuseProduct(
      with, [&](const Term& x, const std::string& gate, double scale) -> std::optional<Term> {
        if (!IsAbout(scale, 0.5) || !IsGeluGate(with, gate, x.name())) return std::nullopt;
        if (with.opset() >= 20) return x.Call("Gelu");
        return x * ((x / x.Scalar(std::numbers::sqrt2)).Call("Erf") + 1) * 0.5;
      });
}

Expected<> FuseHardSwish(Replacement& with) {
  if (with.opset() < 14) return Invalid("HardSwish came with opset 14");
  return FuseProduct(with, [&](const Term& x, const std::string& gate, double scale) {
    return IsHardSwishGate(with, gate, x.name(), scale) ? std::optional(x.Call("HardSwish"))
                                                        : std::nullopt;
  });
}

}  // namespace opgrid
