// Cast(Cast(Round(x), uint8), float)  =>  Round(x)
//
// Only where the floats are whole on every input. ONNX does not define the Cast of one that is out
// of range, but runtimes wrap it around.

#include <algorithm>
#include <cmath>

#include "graph/rewrites/lowering/quantised.h"
#include "graph/rewrites/patterns/matching.h"
#include "graph/rewrites/registry.h"
#include "graph/rewrites/term.h"

namespace opgrid {
namespace {

bool HoldsIntegers(const Fact& fact) {
  const ElementType* type = FindElementType(fact.element_type());
  return type != nullptr && type->kind == ElementType::Kind::kInteger;
}

/// `depth` is how many nodes further back it may look.
bool IsWhole(const Replacement& with, const std::string& value, int depth) {
  const Fact& fact = with.FactOf(value);
  if (value.empty() || HoldsIntegers(fact)) return true;
  if (fact.constant) {
    return fact.constant->IsNumeric() &&
           std::ranges::all_of(Numbers(*fact.constant),
                               [](double each) { return each == std::floor(each); });
  }
  if (fact.writer == nullptr || depth == 0) return false;
  const auto is_among = [&](std::initializer_list<std::string_view> ops) {
    return std::ranges::contains(ops, StandardOp(*fact.writer));
  };
  if (is_among({"Ceil", "Floor", "Round", "Sign"})) return true;
  return is_among({"Add", "Cast", "Clip", "Conv", "MatMul", "Max", "Min", "Mul", "Relu", "Reshape",
                   "Sub", "Transpose"}) &&
         std::ranges::all_of(fact.writer->attribute(),
                             [](const auto& each) { return each.f() == std::floor(each.f()); }) &&
         std::ranges::all_of(fact.writer->input(), [&](const std::string& input) {
           return IsWhole(with, input, depth - 1);
         });
}

bool IsClippedInto(const Replacement& with, const std::string& value, const ElementType& type) {
  const onnx::NodeProto* writer = with.FactOf(value).writer;
  if (writer != nullptr && StandardOp(*writer) == "Reshape")
    return IsClippedInto(with, writer->input(0), type);
  if (writer == nullptr || StandardOp(*writer) != "Clip" || writer->input_size() != 3) return false;
  const auto [lowest, highest] = RangeOfIntegers(type);
  return LoneNumber(with.FactOf(writer->input(1))).value_or(-INFINITY) >= lowest &&
         LoneNumber(with.FactOf(writer->input(2))).value_or(INFINITY) <= highest;
}

}  // namespace

Expected<> DropCastPair(Replacement& with) {
  constexpr int kDeepestLook = 10;
  const onnx::NodeProto* first =
      StandardOp(with.node()) == "Cast" ? WriterIf(with, with.node().input(0), "Cast") : nullptr;
  if (first == nullptr || !HoldsIntegers(with.Input(0)) || !with.Output(0).IsFloat() ||
      with.FactOf(first->input(0)).element_type() != with.Output(0).element_type() ||
      !IsWhole(with, first->input(0), kDeepestLook)) {
    return Invalid("it does not undo a Cast of whole numbers");
  }
  const ElementType& type = *FindElementType(with.Input(0).element_type());
  if ((type.bits < 32 || type.name.starts_with('u')) &&
      !IsClippedInto(with, first->input(0), type)) {
    with.Restrict(
        std::format("a value that does not fit into {} no longer wraps around", type.name));
  }
  return with.Bypass(first->input(0));
}

}  // namespace opgrid
