// A toolchain owes nothing to a file that is not valid ONNX.

#include "coordinator/followups/follow_up.h"
#include "shared/results/verdict.h"

namespace opgrid {

Expected<Standing> ExcuseInvalidModel(Cell& cell, const FollowUpContext& /*context*/) {
  v1::Result& result = cell.result;
  if (cell.whole_model == nullptr || cell.whole_model->defect().empty() ||
      !IsFinding(result.verdict())) {
    return Standing::kDone;
  }
  result.set_message(std::format(
      "the file is not valid ONNX, or cannot run on these inputs: {}\nIts verdict would be {}: {}",
      cell.whole_model->defect(), WordFor(result.verdict()), result.message()));
  result.set_verdict(v1::VERDICT_INCONCLUSIVE);
  return Standing::kDone;
}

}  // namespace opgrid
