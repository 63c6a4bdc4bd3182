// The expected values come from a runtime that can be wrong too, so onnx.reference runs a mismatch:
// first against those values and then, if it differs from them, against the toolchain's.

#include <algorithm>

#include "coordinator/followups/verdict_follow_ups.h"
#include "shared/results/precision.h"
#include "shared/toolchain_id/toolchain_id.h"

namespace opgrid {
namespace {

/// The trial that a reference passes if it computes what the toolchain did.
v1::Trial ExpectingToolchain(v1::Trial trial, const v1::Result& result, v1::Precision precision) {
  trial.set_precision(Coarser(trial.precision(), precision));
  for (v1::ExpectedOutput& output : *trial.mutable_outputs()) {
    const auto wrong = std::ranges::find(result.outputs(), output.name(), &v1::NamedValue::name);
    if (wrong != result.outputs().end()) *output.mutable_value() = wrong->value();
  }
  return trial;
}

/// Whether the references agree with each other far better than the toolchain does with them.
bool IsFarNearer(const v1::Result& reference, const v1::Result& toolchain) {
  constexpr double kLeastRatio = 10;
  if (!reference.has_figures() || reference.figures().elements_not_finite() > 0) return false;
  return !toolchain.has_figures() || toolchain.figures().elements_not_finite() > 0 ||
         toolchain.figures().largest_error() > kLeastRatio * reference.figures().largest_error();
}

Eventually<v1::SecondOpinion> AskReference(const Cell& cell, const FollowUpContext& context) {
  const auto judge = [&](const v1::Trial& trial) -> Eventually<v1::Result> {
    const std::string digest = TRY(context.blobs.PutMessage(trial));
    return context.answers.Run(std::string(kSecondOpinionToolchain), digest);
  };
  auto trial = TRY(context.blobs.ReadMessage<v1::Trial>(cell.trial));
  trial.set_second_opinion(true);
  trial.set_keep_outputs(false);
  trial.clear_optimise();
  trial.clear_calibration();
  // Only the outputs in dispute are judged.
  google::protobuf::erase_if(*trial.mutable_outputs(), [&](const v1::ExpectedOutput& output) {
    return !std::ranges::contains(cell.result.outputs(), output.name(), &v1::NamedValue::name);
  });

  const v1::Result on_expected = TRY(judge(trial));
  if (on_expected.verdict() == v1::VERDICT_PASS) return v1::SECOND_OPINION_CONFIRMED;
  if (on_expected.verdict() != v1::VERDICT_MISMATCH) return v1::SECOND_OPINION_UNCONFIRMED;

  const v1::Precision precision = context.answers.AbilitiesOf(cell.toolchain).precision();
  const v1::Verdict on_toolchain =
      TRY(judge(ExpectingToolchain(trial, cell.result, precision))).verdict();
  if (on_toolchain == v1::VERDICT_PASS) return v1::SECOND_OPINION_DISPUTED;
  if (on_toolchain != v1::VERDICT_MISMATCH) return v1::SECOND_OPINION_UNCONFIRMED;
  // Three different answers confirm nothing.
  return IsFarNearer(on_expected, cell.result) ? v1::SECOND_OPINION_CONFIRMED
                                               : v1::SECOND_OPINION_DISPUTED;
}

}  // namespace

Eventually<> SeekSecondOpinion(Cell& cell, const FollowUpContext& context) {
  v1::Result& result = cell.result;
  // A loss of precision does not depend on which reference is right.
  if (result.verdict() != v1::VERDICT_MISMATCH || result.due_to() == v1::DUE_TO_PRECISION)
    return {};

  const std::string& known_fault = cell.single_case != nullptr
                                       ? cell.single_case->second_opinion_fault()
                                       : cell.whole_model->second_opinion_fault();
  // A rule can call a command's run a mismatch, and then there are no outputs to ask about.
  if (result.outputs().empty() || !known_fault.empty()) {
    result.set_second_opinion(result.outputs().empty() ? v1::SECOND_OPINION_UNCONFIRMED
                                                       : v1::SECOND_OPINION_SETTLED);
    return {};
  }

  result.set_second_opinion(TRY(AskReference(cell, context)));
  if (result.second_opinion() == v1::SECOND_OPINION_DISPUTED) {
    result.set_verdict(v1::VERDICT_INCONCLUSIVE);
    result.set_message("the references disagree, so neither settles it: " + result.message());
  }
  return {};
}

}  // namespace opgrid
