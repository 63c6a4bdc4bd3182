#include "coordinator/survey/failed_allocation.h"

#include <re2/re2.h>

#include "coordinator/followups/questions.h"

namespace opgrid {

Eventually<> DoubtFailedAllocation(Cell& cell, const FollowUpContext& /*context*/) {
  constexpr uint64_t kLargestTinyCase = 1 << 20;
  static const RE2 failed_allocation("bad_alloc|MemoryError|OutOfMemory|Unable to allocate");
  const v1::Case* one = cell.single_case;
  // A shortage that the worker has measured is among the warnings.
  if (one != nullptr && one->has_survey() && one->bytes() <= kLargestTinyCase &&
      cell.result.verdict() == v1::VERDICT_ERROR && cell.result.warnings().empty() &&
      RE2::PartialMatch(cell.result.message(), failed_allocation)) {
    Overrule(cell.result, v1::VERDICT_INCONCLUSIVE,
             "the tool could not allocate memory for a tiny case");
  }
  return {};
}

}  // namespace opgrid
