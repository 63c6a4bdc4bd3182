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
  const Sizes shape = input.shape();
  const int64_t classes = shape.at(1);
  const int64_t inner = input.count() / shape[0] / classes;
  Term scores = input;
  if (with.node().op_type() == "SoftmaxCrossEntropyLoss") {
    // An older LogSoftmax takes all axes from its own on.
    const bool moves = with.opset() < 13 && shape.size() > 2;
    const int64_t axis = moves ? std::ssize(shape) - 1 : 1;
    scores = input.MoveAxis(1, axis)
                 .Call("LogSoftmax", {}, {onnx::MakeAttribute("axis", axis)})
                 .MoveAxis(axis, 1);
    TRY(scores.Give(1));
  }
  const int64_t ignored = IntAttribute(with.node(), "ignore_index", -1);
  Term chosen = scores.Table(shape, [&](int64_t at) {
    const auto target = static_cast<int64_t>(targets.At(at / inner / classes * inner + at % inner));
    return target != ignored && target == at / inner % classes ? 1 : 0;
  });
  if (with.HasInput(2)) {
    Sizes along_classes(shape.size(), 1);
    along_classes[1] = classes;
    chosen = TRY(FixedFloatInput(with, 2)).Reshape(along_classes) * chosen;
  }
  with.RestrictToFiniteValues();
  const Term losses = -(scores * chosen);
  const std::string reduction = NodeDraft(with).Text("reduction");
  if (reduction == "none") return losses.Reduce("ReduceSum", {1}).Give();
  const Term total = losses.Reduce("ReduceSum", CountUp(std::ssize(shape)));
  if (reduction == "sum") return total.Give();
  return (total / chosen.Reduce("ReduceSum", CountUp(std::ssize(shape)))).Give();
}

}  // namespace opgrid
