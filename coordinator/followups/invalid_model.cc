// A toolchain owes nothing to a file that is not valid ONNX.

#include "coordinator/followups/verdict_follow_ups.h"
#include "shared/results/verdict.h"

namespace opgrid {

Eventually<> ExcuseInvalidModel(Cell& cell, const FollowUpContext& /*context*/) {
  v1::Result& result = cell.result;
  if (cell.whole_model == nullptr || cell.whole_model->defect().empty() ||
      !IsFinding(result.verdict())) {
    return {};
  }
  result.set_message(std::format(
      "the file is not valid ONNX, or cannot run on these inputs: {}\nIts verdict would be {}: {}",
      cell.whole_model->defect(), WordFor(result.verdict()), result.message()));
  result.set_verdict(v1::VERDICT_INCONCLUSIVE);
  return {};
}

}  // namespace opgrid
