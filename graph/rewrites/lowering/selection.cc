// ArgMax(x)  =>  n - ReduceMax(is_largest * [n, n - 1, ..., 1])
//
// ArgMax, ArgMin, Hardmax and TopK by comparing in floats. Ties go as the operator says. The shape
// must be fixed, and the axis short enough for float16 to count along it.

#include "graph/rewrites/registry.h"
#include "graph/rewrites/term.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

constexpr int64_t kLongestCounted = 2048;
/// TopK compares every pair.
constexpr int64_t kLongestRanked = 256;

Expected<Term> ViewAroundAxis(Replacement& with, int64_t longest) {
  const Term x = TRY(FixedFloatInput(with));
  TRY(with.OutputShape());
  const int64_t axis = TRY(with.AxisOf(0, TRY(NodeDraft(with).Integers("axis")).at(0)));
  const bool takes_the_rest = with.node().op_type() == "Hardmax" && with.opset() < 13;
  Term view = x.Around(axis, takes_the_rest ? std::ssize(x.shape()) : axis + 1);
  if (view.size(2) > longest) return Invalid("its axis is longer than {}", longest);
  with.RestrictToFiniteValues();
  return view;
}

}  // namespace

Expected<> SelectByArithmetic(Replacement& with) {
  const std::string& op = with.node().op_type();
  const Term x = TRY(ViewAroundAxis(with, kLongestCounted)) * (op == "ArgMin" ? -1 : 1);
  const int64_t length = x.size(2);
  const bool takes_last = IntAttribute(with.node(), "select_last_index") != 0;
  const Term is_largest = (x - x.Reduce("ReduceMax", {2})).Call("Sign") + 1;
  const Term scores = is_largest * x.Table({1, 1, length, 1}, [&](int64_t at) {
    return takes_last ? at + 1 : length - at;
  });
  const Term best = scores.Reduce("ReduceMax", {2});
  if (op == "Hardmax") return (scores - best + 1).Call("Relu").Give();
  // The half keeps a rounding error from deciding the Cast.
  const Term index = takes_last ? best - 0.5 : static_cast<double>(length) + 0.5 - best;
  return index.Reshape(*with.OutputShape()).Cast(kInt64).Give();
}

Expected<> TopKByRanks(Replacement& with) {
  const NodeDraft top(with);
  const int64_t wanted = TRY(top.Integers(top.Takes("K") ? "K" : "k")).at(0);
  if (const int64_t axis = TRY(with.AxisOf(0, IntAttribute(with.node(), "axis", -1)));
      wanted == 1 && with.SizeOf(0, axis) == 1) {
    with.Give(1, with.Constant(MakeTensor(kInt64, TRY(with.ShapeOf(0)), [](size_t) { return 0; })));
    return InputTerm(with, 0).Give(0);
  }
  const Term view = TRY(ViewAroundAxis(with, kLongestRanked));
  const int64_t length = view.size(2);
  const int64_t rows = view.count() / length;
  const Term row = view.MoveAxis(2, 3).Reshape({1, rows, 1, length});
  const Term column = row.Reshape({1, rows, length, 1});
  const double direction = IntAttribute(with.node(), "largest", 1) != 0 ? 2 : -2;
  // Element j comes before element i if it is larger, or equal and earlier.
  const Term is_earlier =
      row.Table({1, 1, length, length}, [&](int64_t at) { return at / length < at % length; });
  const Term ranks =
      ((column - row).Call("Sign") * direction + is_earlier).Clip(0, 1).Reduce("ReduceSum", {2});
  const Term places = row.Table({1, 1, wanted, 1}, [](int64_t at) { return -at; });
  const Term chosen = (1 - (ranks + places).Call("Abs")).Call("Relu");
  const auto take = [&](const Term& from) {
    return (chosen * from)
        .Reduce("ReduceSum", {3})
        .Reshape({1, view.size(1), view.size(3), wanted})
        .MoveAxis(3, 2)
        .Reshape(*with.OutputShape());
  };
  TRY(take(row).Give(0));
  return take(row.Table({1, 1, 1, length}, [](int64_t at) { return at + Number{0.5}; }))
      .Cast(kInt64)
      .Give(1);
}

}  // namespace opgrid
