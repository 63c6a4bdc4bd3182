// NegativeLogLikelihoodLoss(x, constant targets, w)  =>  -ReduceSum(x * chosen * w)
//
// `chosen` is 1 at each target's class and 0 elsewhere. ONNX's own body needs GatherElements,
// Where and integers, which few toolchains have.

#include "graph/rewrites/registry.h"
#include "graph/rewrites/term.h"
#include "shared/models/traversal.h"

namespace opgrid {

Expected<> WriteLossAsFormula(Replacement& with) {
  constexpr int64_t kMostScores = int64_t{1} << 22;
  const Term input = TRY(FixedFloatInput(with));
  if (input.count() > kMostScores) return Invalid("it has over {} scores", kMostScores);
  const Value targets = TRY(with.ConstantAt(1, "target"));
  Term scores = input.Around(1, 2);
  if (with.node().op_type() == "SoftmaxCrossEntropyLoss") {
    const Term shifted = scores - scores.Reduce("ReduceMax", {2});
    scores = shifted - shifted.Call("Exp").Reduce("ReduceSum", {2}).Call("Log");
    if (with.HasOutput(1)) TRY(scores.Give(1));
  }
  const int64_t classes = scores.size(2);
  const int64_t inner = scores.size(3);
  const int64_t ignored = IntAttribute(with.node(), "ignore_index", -1);
  Term chosen = scores.Table(scores.shape(), [&](int64_t at) {
    const auto target = static_cast<int64_t>(targets.At(at / inner / classes * inner + at % inner));
    return target != ignored && target == at / inner % classes ? 1 : 0;
  });
  if (with.HasInput(2)) chosen = TRY(FixedFloatInput(with, 2)).Reshape({1, 1, classes, 1}) * chosen;
  with.RestrictToFiniteValues();

  const Term losses = -(scores * chosen);
  const std::string_view reduction = NodeDraft(with).Text("reduction");
  if (reduction == "none") return losses.Reduce("ReduceSum", {2}).Give();
  const auto total = [](const Term& all) {
    return all.Reshape({1, 1, 1, all.count()}).Reduce("ReduceSum", {3});
  };
  return (reduction == "sum" ? total(losses) : total(losses) / total(chosen)).Give();
}

}  // namespace opgrid
