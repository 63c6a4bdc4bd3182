// ReduceL2(x)    =>  Sqrt(ReduceSum(x * x))
// ReduceMean(x)  =>  a pool, a MatMul with ones, or halves that are added up
//
// Global pools count as reductions. For floats, and but for the formulas the shape must be fixed.

#include <algorithm>
#include <ranges>

#include "graph/rewrites/registry.h"
#include "graph/rewrites/sliding.h"
#include "graph/rewrites/term.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

/// "Sum" for a ReduceSum, and "Mean" for a GlobalAveragePool.
std::string_view KindOfReduction(const onnx::NodeProto& node) {
  if (node.op_type() == "GlobalAveragePool") return "Mean";
  if (node.op_type() == "GlobalMaxPool") return "Max";
  return std::string_view(node.op_type()).substr(std::string_view("Reduce").size());
}

/// The input as [1, outer, n, inner], where n is what is reduced.
Expected<Term> GatherReducedAxes(Replacement& with) {
  const Term x = TRY(FixedFloatInput(with));
  TRY(with.OutputShape());
  const Sizes axes = TRY(ReducedAxes(with));
  const int64_t count = std::ssize(axes);
  if (axes.empty()) return x.Around(0, 0);
  if (axes == CountUp(count, axes[0])) return x.Around(axes[0], axes[0] + count);
  Sizes order = CountUp(std::ssize(x.shape()));
  std::ranges::stable_partition(order,
                                [&](int64_t axis) { return !std::ranges::contains(axes, axis); });
  return x.Transpose(order).Around(std::ssize(order) - count, std::ssize(order));
}

Expected<Term> BuildReduction(Replacement& with, const Sizes& axes) {
  const std::string& op = with.node().op_type();
  const Term x = TRY(FloatInput(with));
  const auto sum = [&](const Term& term) { return term.Reduce("ReduceSum", axes); };
  if (op == "GlobalAveragePool") return x.Reduce("ReduceMean", axes);
  if (op == "GlobalMaxPool") return x.Reduce("ReduceMax", axes);
  if (op == "GlobalLpPool") {
    const auto order = static_cast<double>(IntAttribute(with.node(), "p", 2));
    return sum(x.Call("Abs").Call("Pow", {x.Scalar(order)})).Call("Pow", {x.Scalar(1 / order)});
  }
  if (op == "ReduceL1") return sum(x.Call("Abs"));
  if (op == "ReduceL2") return sum(x * x).Call("Sqrt");
  if (op == "ReduceSumSquare") return sum(x * x);
  if (op == "ReduceLogSum") return sum(x).Call("Log");
  if (op == "ReduceMin") return -(-x).Reduce("ReduceMax", axes);
  if (op == "ReduceLogSumExp") {
    with.RestrictToFiniteValues();
    const Term largest = x.Reduce("ReduceMax", axes);
    return sum((x - largest).Call("Exp")).Call("Log") + largest;
  }
  double count = 1;
  for (const int64_t axis : axes) count *= static_cast<double>(TRY(with.SizeOf(0, axis)));
  return op == "ReduceMean" ? sum(x) / count : x.Reduce("ReduceMean", axes) * count;
}

}  // namespace

Expected<> WriteReductionAsFormula(Replacement& with) {
  const Sizes axes = TRY(ReducedAxes(with));
  const Term reduced = TRY(BuildReduction(with, axes));
  if (IntAttribute(with.node(), "keepdims", 1) != 0 || with.OutputShape()) return reduced.Give();
  if (axes.empty()) return reduced.Give();
  NodeDraft squeeze(with, "Squeeze", reduced.name());
  squeeze.Set("axes", axes);
  return Term(with, squeeze.Add()[0]).Give();
}

Expected<> ReduceToPool(Replacement& with) {
  const std::string_view kind = KindOfReduction(with.node());
  const std::string pool = kind == "Max" ? "MaxPool" : "AveragePool";
  const Sizes axes = TRY(ReducedAxes(with));
  const bool is_global = with.node().op_type().starts_with("Global");
  const bool is_over_map = with.RankOf(0) == 4 && axes == Sizes{2, 3};
  // That needs no fixed shape.
  if (is_over_map && !is_global && kind != "Sum" && IntAttribute(with.node(), "keepdims", 1) != 0) {
    return TRY(FloatInput(with)).Call("Global" + pool).Give();
  }
  Term x = TRY(GatherReducedAxes(with));
  const int64_t count = x.size(2);
  if (is_over_map) {
    x = InputTerm(with, 0);
  } else if (x.size(3) == 1) {
    x = x.Reshape({1, x.size(1), 1, count});
  }
  const Sizes kernel = x.size(2) == count ? Sizes{count, 1} : Sizes{x.size(2), x.size(3)};
  if (kernel == Sizes{x.size(2), x.size(3)} && !is_global) {
    x = x.Call("Global" + pool);
  } else {
    x = AddPool(with, pool, x, {{.kernel = kernel[0]}, {.kernel = kernel[1]}});
  }
  return (x * (kind == "Sum" ? static_cast<double>(count) : 1)).Give();
}

// The other ways merge the axes, and such a Reshape may leave the accelerator.
Expected<> ReduceEachAxis(Replacement& with) {
  Term x = TRY(FixedFloatInput(with));
  TRY(with.OutputShape());
  Sizes axes = TRY(ReducedAxes(with));
  std::erase_if(axes, [&](int64_t axis) { return x.size(axis) == 1; });
  if (axes.size() < 2) return Invalid("it reduces only one axis");
  for (const int64_t axis : axes | std::views::reverse) x = x.Reduce(with.node().op_type(), {axis});
  return x.Give();
}

Expected<> ReduceToMatMul(Replacement& with) {
  const Term x = TRY(GatherReducedAxes(with));
  const Number weight = KindOfReduction(with.node()) == "Mean" ? Number{1} / x.size(2) : 1;
  return x.Times(2, x.Table({x.size(2), 1}, [&](int64_t) { return weight; })).Give();
}

Expected<> ReduceByHalves(Replacement& with) {
  const std::string_view kind = KindOfReduction(with.node());
  std::string_view op = kind == "Prod" ? "Mul" : "Add";
  if (kind == "Max" || kind == "Min") op = kind;
  // One axis is halved where it is, since a Reshape may leave the accelerator.
  const Sizes axes = TRY(ReducedAxes(with));
  const int64_t axis = axes.size() == 1 ? axes[0] : 2;
  const Term x = TRY(axes.size() == 1 ? FixedFloatInput(with) : GatherReducedAxes(with));
  const auto count = static_cast<double>(x.size(axis));
  const Term joined =
      x.JoinHalves(axis, [&](const Term& a, const Term& b) { return a.Call(op, {b}); });
  return (joined / (kind == "Mean" ? count : 1)).Give();
}

}  // namespace opgrid
