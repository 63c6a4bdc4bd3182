// LogSoftmax(x)  =>  x - the logarithm of the sum of Exp(x)
//
// Ways to that logarithm without an Exp or a ReduceMax, which NPUs often leave to the CPU.

#include "graph/rewrites/registry.h"
#include "graph/rewrites/term.h"

namespace opgrid {
namespace {

Expected<Sizes> AxesOfLogSoftmax(Replacement& with) {
  const int64_t axis = TRY(with.AxisOf(0, TRY(NodeDraft(with).Integers("axis")).at(0)));
  return CountUp(with.opset() < 13 ? TRY(with.RankOf(0)) - axis : 1, axis);
}

}  // namespace

// Each element gives the logarithm as x - Log(p). Their mean by p ignores a p that is lost.
Expected<> WriteBySoftmax(Replacement& with) {
  constexpr double kLeastShare = 1e-7;
  // Each share that is clipped adds up to 4e-8 to the error.
  constexpr int64_t kMostClasses = 2048;
  const Term x = TRY(FixedFloatInput(with));
  const Sizes axes = TRY(AxesOfLogSoftmax(with));
  int64_t classes = 1;
  for (const int64_t axis : axes) classes *= x.size(axis);
  if (classes > kMostClasses) return Invalid("it has over {} classes", kMostClasses);
  const Term shares = x.Call("Softmax", {}, {onnx::MakeAttribute("axis", axes[0])});
  // Without this, the rounding of a large common offset would stay in the result.
  const Term centred = x - (shares * x).Reduce("ReduceSum", axes);
  const Term estimates = centred - shares.Clip(kLeastShare, 1).Call("Log");
  with.Restrict(
      "such a LogSoftmax is wrong for an infinity, and where its largest input is beyond 1e10 or "
      "-1e10");
  return (centred - (shares * estimates).Reduce("ReduceSum", axes)).Give();
}

// For two elements, the logarithm is a + Softplus(b - a).
Expected<> WriteBySoftplus(Replacement& with) {
  Term x = TRY(FixedFloatInput(with));
  TRY(with.OutputShape());
  const bool reduces = with.node().op_type() == "ReduceLogSumExp";
  Sizes axes = TRY(reduces ? ReducedAxes(with) : AxesOfLogSoftmax(with));
  if (!reduces && x.shape().size() > 4) {
    x = x.Around(axes.front(), axes.back() + 1);
    axes = {2};
  }
  Term logarithm = x;
  for (const int64_t axis : axes) {
    logarithm = logarithm.JoinHalves(
        axis, [](const Term& a, const Term& b) { return a + (b - a).Call("Softplus"); });
  }
  with.Restrict(
      std::format("such a {} loses the digits of a value that is far smaller than another, "
                  "and an infinity spoils it",
                  with.node().op_type()));
  return (reduces ? logarithm : x - logarithm).Give();
}

}  // namespace opgrid
