// Gather(table, i)  =>  MatMul(Relu(1 - Abs(i - [0, 1, 2, ...])), table)
// Cast(i, uint8)    =>  Gather([0, 1, ..., 255], i)
//
// The first is for indices that are fed, and also for OneHot and GatherElements. The shapes must be
// fixed, and the axis short enough for float16 to count along it.

#include <functional>

#include "graph/rewrites/registry.h"
#include "graph/rewrites/term.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

/// As [1, 1, indices, length]: 1 at the position that each index names, and 0 elsewhere.
Expected<Term> MarkPositions(const Term& indices, int32_t type, int64_t length, bool wraps) {
  constexpr int64_t kLongestLookup = 2048;
  constexpr int64_t kMostMarks = int64_t{1} << 24;
  if (length > kLongestLookup) return Invalid("its axis is longer than {}", kLongestLookup);
  if (indices.count() * length > kMostMarks) return Invalid("it has too many indices");
  Term place = indices.Cast(type).Reshape({1, 1, indices.count(), 1});
  if (wraps) place = place + (-place).Clip(0, 1) * static_cast<double>(length);
  return (1 - (place + place.Table({1, 1, 1, length}, std::negate())).Call("Abs")).Call("Relu");
}

Expected<> MarkByValues(Replacement& with, const Sizes& output) {
  const Term values = TRY(FixedFloatInput(with, 2));
  Term indices = TRY(FixedInput(with));
  if (indices.fact().IsFloat()) indices = indices.Call("Abs").Call("Floor") * indices.Call("Sign");
  const int64_t written = IntAttribute(with.node(), "axis", -1);
  const int64_t axis = written < 0 ? written + std::ssize(output) : written;
  const int64_t depth = output.at(axis);
  const int64_t outer = Product(std::span(output).first(axis));
  const Term marks =
      TRY(MarkPositions(indices, values.fact().element_type(), depth, with.opset() >= 11))
          .Reshape({1, outer, indices.count() / outer, depth})
          .MoveAxis(3, 2);
  return (marks * values.Slice(0, 1, 2) + (1 - marks) * values.Slice(0, 0, 1)).Give();
}

}  // namespace

Expected<> CastByTable(Replacement& with) {
  constexpr int64_t kBytes = 256;
  const int32_t from = with.Input(0).element_type();
  const int32_t to = with.Output(0).element_type();
  if ((from != kInt32 && from != kInt64) || (to != kUint8 && to != kInt8)) {
    return Invalid("it does not turn indices into bytes");
  }
  with.Restrict("such a Cast takes only the numbers from -256 to 255");
  // A negative index counts from the end, and so wraps around as the Cast does.
  const Value table = MakeTensor(to, {kBytes}, [&](size_t at) {
    return to == kInt8 ? static_cast<Number>(static_cast<int8_t>(at)) : static_cast<Number>(at);
  });
  return Term(with, with.Constant(table)).Call("Gather", {InputTerm(with, 0)}).Give();
}

Expected<> LookUpByMarks(Replacement& with) {
  const Sizes output = TRY(with.OutputShape());
  with.RestrictToFiniteValues();
  if (with.node().op_type() == "OneHot") return MarkByValues(with, output);

  const Term x = TRY(FixedFloatInput(with));
  const Term indices = TRY(FixedInput(with, 1));
  if (indices.fact().constant) return Invalid("its indices are constants");
  const int64_t axis = TRY(with.AxisOf(0, IntAttribute(with.node(), "axis")));
  const int64_t length = x.size(axis);
  const Term marks = TRY(MarkPositions(indices, x.fact().element_type(), length, true));
  const Term view = x.Around(axis, axis + 1);
  const int64_t outer = view.size(1);
  const int64_t inner = view.size(3);
  if (with.node().op_type() == "Gather") {
    return marks.Reshape({indices.count(), length})
        .Call("MatMul", {view.MoveAxis(2, 1).Reshape({length, outer * inner})})
        .Reshape({1, indices.count(), outer, inner})
        .MoveAxis(1, 2)
        .Give();
  }
  if (indices.count() != outer * output[axis] * inner) {
    return Invalid("its indices cover only a part of its input");
  }
  return (marks.Reshape({outer, output[axis], inner, length}) *
          view.MoveAxis(2, 3).Reshape({outer, 1, inner, length}))
      .Reduce("ReduceSum", {3})
      .Give();
}

}  // namespace opgrid
