#include "graph/sharding/doubts.h"

#include <algorithm>

#include "graph/core/operators.h"
#include "graph/sharding/sensitivity.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

void KeepLater(Doubt& into, const Doubt& from) {
  if (from.since > into.since) into = from;
}

v1::Precision PrecisionOf(const Value& value) {
  if (value.type == kFloat16) return v1::PRECISION_FLOAT16;
  return value.type == kBfloat16 ? v1::PRECISION_BFLOAT16 : v1::PRECISION_UNSPECIFIED;
}

}  // namespace

Doubt NewDoubt(uint64_t step, std::string cause) {
  return {step, std::make_shared<const std::string>(std::move(cause))};
}

void Inherit(Doubts& into, const Doubts& from) {
  KeepLater(into.random, from.random);
  KeepLater(into.invented, from.invented);
  KeepLater(into.fragile, from.fragile);
  if (from.fragile) into.undecided = {};
  into.shape = into.shape || from.shape;
  into.rounded = into.rounded || from.rounded;
  into.precision = std::max(into.precision, from.precision);
}

Doubts InheritedDoubts(const Step& step, Scope& scope) {
  const onnx::NodeProto& node = *step.node;
  const std::string_view op = StandardOp(node);
  Doubts doubts;
  for (int slot = 0; slot < node.input_size(); ++slot) {
    if (node.input(slot).empty()) continue;
    const Doubts& from = scope.Find(node.input(slot)).doubts;
    if ((op == "Shape" || op == "Size" || op.ends_with("Like")) && !from.shape) {
      if (op != "CastLike" || slot == 1) continue;
    }
    Inherit(doubts, from);
    const bool doubtful = from.random || from.invented || from.fragile;
    if (doubtful && DecidesShape(node, slot)) doubts.shape = true;
    if (slot == 0 && KeepsLayout(node)) doubts.undecided = from.undecided;
    if (OnlyMovesData(node) || op == "DequantizeLinear") {
      doubts.step = std::max(doubts.step, from.step);
    }
  }
  return doubts;
}

v1::Precision PrecisionOf(const Fragment& fragment, const Data& outputs) {
  v1::Precision coarsest = v1::PRECISION_UNSPECIFIED;
  if (QuantisesInside(fragment.nodes[0])) return v1::PRECISION_INT8;
  for (const Operand& operand : fragment.operands) {
    coarsest = std::max(coarsest, PrecisionOf(operand.value));
  }
  for (const Datum& output : outputs) coarsest = std::max(coarsest, PrecisionOf(output.value()));
  return coarsest;
}

void AddRounding(const Fragment& fragment, v1::Precision precision, Datum& output) {
  const onnx::NodeProto& node = fragment.nodes[0];
  Doubts& doubts = output.doubts;
  doubts.precision = std::max(doubts.precision, precision);
  const bool narrows = precision != v1::PRECISION_UNSPECIFIED && node.op_type() == "Cast";
  const bool holds_floats = output.value().element().kind == ElementType::Kind::kFloat;
  doubts.rounded = holds_floats && (doubts.rounded || narrows || !OnlyMovesData(node));

  if (node.op_type() == "DequantizeLinear") {
    const Operand* scale = fragment.Input(node, 1);
    if (scale != nullptr && scale->value.IsFloat()) doubts.step *= LargestMagnitude(scale->value);
  } else if (Quantises(node) && (!holds_floats || output.value().element().bits <= 8)) {
    if (!holds_floats) doubts.step = 1;
    doubts.precision = v1::PRECISION_INT8;
  }
}

Doubts DoubtsAfter(const Doubts& doubts, uint64_t step) {
  Doubts later = doubts;
  for (Doubt* doubt : {&later.random, &later.invented, &later.fragile}) {
    if (doubt->since <= step) *doubt = {};
  }
  if (!later.fragile) later.undecided = {};
  return later;
}

}  // namespace opgrid
