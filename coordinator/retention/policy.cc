#include "coordinator/retention/policy.h"

namespace opgrid {

std::set<std::string> ExpiredRuns(const std::vector<RunFacts>& runs,
                                  const RetentionPolicy& policy) {
  std::set<std::string> expired;
  std::vector<std::string> needed;
  uint64_t ended = 0;
  for (const RunFacts& run : runs) {
    if (run.has_ended && (++ended > policy.max_runs || run.age >= policy.keep_runs) &&
        !run.is_next_baseline) {
      expired.insert(run.id);
    } else {
      needed.append_range(run.needs);
    }
  }
  // A run that stays only as a baseline does not keep its own, or no nightly would ever go.
  for (const std::string& run : needed) expired.erase(run);
  return expired;
}

}  // namespace opgrid
