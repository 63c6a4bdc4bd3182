// Where(Greater(a, b), x, y)  =>  m = Sign(Relu(a - b)), m * x + (1 - m) * y
//
// Truth is carried as floats that are 0 or 1. A rule follows its condition back through the nodes
// that compute it, so no boolean is left between a comparison and its use.

#include <limits>
#include <map>
#include <optional>

#include "graph/core/operators.h"
#include "graph/rewrites/registry.h"
#include "graph/rewrites/term.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

class Masks {
 public:
  Masks(Replacement& with, int32_t type, bool by_clips)
      : with_(with), type_(type), by_clips_(by_clips) {}

  /// Of a boolean value.
  Term Of(const std::string& value) {
    if (const auto known = masks_.find(value); known != masks_.end()) return known->second;
    const Fact& fact = with_.FactOf(value);
    std::optional<Term> mask;
    if (fact.writer != nullptr && !fact.constant && masks_.size() + depth_ < kMostNodes) {
      ++depth_;
      mask = OfNode(*fact.writer);
      --depth_;
      if (mask && fact.Shape()) mask = mask->Reshape(*fact.Shape());
    }
    return masks_.emplace(value, mask ? *mask : Term(with_, value).Cast(type_)).first->second;
  }

  /// Nothing unless the node is logic, or compares floats.
  std::optional<Term> OfNode(const onnx::NodeProto& node) {
    const std::string_view op = StandardOp(node);
    if (node.input().empty()) return std::nullopt;
    const Term a(with_, node.input(0));
    if (op == "Not") return 1 - Of(a.name());
    if (op == "And" || op == "Or" || op == "Xor") {
      const Term first = Of(a.name());
      const Term second = Of(node.input(1));
      const Term both = first * second;
      return op == "And" ? both : first + second + both * (op == "Or" ? -1 : -2);
    }
    if (KeepsLayout(node) && op != "Cast" && a.fact().Shape() &&
        with_.FactOf(node.output(0)).Shape())
      return Of(a.name());
    if (!a.fact().IsFloat()) return std::nullopt;
    if (op == "Cast") return SignOf(a).Call("Abs").Cast(type_);
    if (op != "Equal" && !op.starts_with("Greater") && !op.starts_with("Less")) return std::nullopt;
    with_.Restrict("a comparison of an infinity with itself, or of a NaN, may be wrong");
    const Term b(with_, node.input(1));
    const Term difference = a.fact().constant ? -b + a : a - b;
    if (op == "Equal") return (1 - SignOf(difference).Call("Abs")).Cast(type_);
    const Term holds =
        SignOf((op == "Greater" || op == "LessOrEqual" ? difference : -difference).Call("Relu"));
    return (op.ends_with("OrEqual") ? 1 - holds : holds).Cast(type_);
  }

 private:
  static constexpr size_t kMostNodes = 32;

  Term SignOf(const Term& x) const { return by_clips_ ? x.SteepSign() : x.Call("Sign"); }

  Replacement& with_;
  const int32_t type_;
  const bool by_clips_;
  std::map<std::string, Term> masks_;
  size_t depth_ = 0;
};

Expected<> ChooseByMask(Replacement& with, bool by_clips) {
  const Term chosen = TRY(FloatInput(with, 1));
  const Term other = InputTerm(with, 2);
  for (const Term& side : {chosen, other}) {
    const std::optional<Value>& constant = side.fact().constant;
    if (constant && !IsFinite(*constant)) return Invalid("one of its choices is not finite");
  }
  const Term mask = Masks(with, with.Input(1).element_type(), by_clips).Of(with.node().input(0));
  const auto times = [](const Term& a, const Term& b) { return a.fact().constant ? b * a : a * b; };
  with.RestrictToFiniteValues();
  const Term first = times(chosen, mask);
  const Term second = times(other, 1 - mask);
  return (first.fact().constant ? second + first : first + second).Give();
}

Expected<> CastMask(Replacement& with, bool by_clips) {
  const onnx::NodeProto* condition = with.Input(0).writer;
  if (with.Input(0).element_type() != kBool || !with.Output(0).IsFloat() || condition == nullptr) {
    return Invalid("it does not turn a condition into floats");
  }
  const std::optional<Term> mask =
      Masks(with, with.Output(0).element_type(), by_clips).OfNode(*condition);
  return mask ? mask->Give() : Invalid("its condition does not come from floats");
}

}  // namespace

Expected<> WriteLogicAsFloats(Replacement& with) {
  const onnx::NodeProto& node = with.node();
  if (node.op_type() == "Where") return ChooseByMask(with, /*by_clips=*/false);
  if (node.op_type() == "Cast") return CastMask(with, /*by_clips=*/false);
  const std::optional<Term> mask = Masks(with, kFloat32, /*by_clips=*/false).OfNode(node);
  return mask ? mask->Cast(kBool).Give() : Invalid("it does not compare floats");
}

// A comparison goes only if what reads it is rewritten, though that may work as it is.
Expected<> RemoveBooleans(Replacement& with) {
  const std::string_view op = StandardOp(with.node());
  if (op == "Cast") return CastMask(with, /*by_clips=*/true);
  const onnx::NodeProto* condition = with.Input(0).writer;
  if (op != "Where" || condition == nullptr || !Masks(with, kFloat32, true).OfNode(*condition)) {
    return Invalid("it reads no condition that comes from floats");
  }
  return ChooseByMask(with, /*by_clips=*/true);
}

Expected<> WriteAsOtherComparison(Replacement& with) {
  const std::string& op = with.node().op_type();
  const Term a = InputTerm(with, 0);
  if (op == "IsNaN") return a.Call("Equal", {a}).Call("Not").Give();
  if (op == "IsInf") {
    if (with.Input(0).element_type() != kFloat32) return Invalid("its input is not float32");
    const bool above = IntAttribute(with.node(), "detect_positive", 1) != 0;
    const bool below = IntAttribute(with.node(), "detect_negative", 1) != 0;
    if (!above && !below) return Invalid("it detects nothing");
    const Term size = above && below ? a.Call("Abs") : a * (above ? 1 : -1);
    return size.Call("Greater", {a.Scalar(std::numeric_limits<float>::max())}).Give();
  }
  const Term b = InputTerm(with, 1);
  if (op == "Greater" || op == "Less") return b.Call(op == "Less" ? "Greater" : "Less", {a}).Give();
  if (with.Input(0).IsFloat()) with.Restrict("a comparison of a NaN may be wrong");
  return a.Call(op == "LessOrEqual" ? "Greater" : "Less", {b}).Call("Not").Give();
}

}  // namespace opgrid
