// The expected values come from a runtime that can be wrong too. So onnx.reference runs the same
// trial with the toolchain's outputs as the expected ones: if it passes, it sides with the
// toolchain.

#include <algorithm>

#include "coordinator/followups/follow_up.h"
#include "shared/toolchains/toolchain_id.h"

namespace opgrid {
namespace {

Expected<std::string> StoreOpinionTrial(const Cell& cell, const BlobStore& blobs) {
  auto trial = TRY(blobs.ReadMessage<v1::Trial>(cell.trial));
  trial.set_second_opinion(true);
  for (v1::ExpectedOutput& output : *trial.mutable_outputs()) {
    const auto& wrong_outputs = cell.result.outputs();
    const auto wrong = std::ranges::find(wrong_outputs, output.name(), &v1::NamedValue::name);
    if (wrong == wrong_outputs.end()) continue;
    *output.mutable_value() = wrong->value();
    output.clear_fragile();
  }
  return blobs.PutMessage(trial);
}

}  // namespace

Expected<Standing> SeekSecondOpinion(Cell& cell, const FollowUpContext& context) {
  v1::Result& result = cell.result;
  if (result.verdict() != v1::VERDICT_MISMATCH) return Standing::kDone;

  const std::string& known_fault = cell.single_case != nullptr
                                       ? cell.single_case->second_opinion_fault()
                                       : cell.whole_model->second_opinion_fault();
  if (!known_fault.empty()) {
    result.set_second_opinion(v1::SECOND_OPINION_SETTLED);
    return Standing::kDone;
  }

  // A rule can call a command's run a mismatch, and then there are no outputs to ask about.
  result.set_second_opinion(v1::SECOND_OPINION_UNCONFIRMED);
  if (result.outputs().empty()) return Standing::kDone;
  const auto opinion = context.replay.Ask(std::string(kSecondOpinionToolchain),
                                          TRY(StoreOpinionTrial(cell, context.blobs)));
  if (!opinion) return Standing::kWaiting;

  if (opinion->verdict() == v1::VERDICT_MISMATCH) {
    result.set_second_opinion(v1::SECOND_OPINION_CONFIRMED);
  } else if (opinion->verdict() == v1::VERDICT_PASS) {
    result.set_second_opinion(v1::SECOND_OPINION_DISPUTED);
    result.set_verdict(v1::VERDICT_INCONCLUSIVE);
    result.set_message("the references disagree, and onnx.reference sides with the toolchain: " +
                       result.message());
  }
  return Standing::kDone;
}

}  // namespace opgrid
