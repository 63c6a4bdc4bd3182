#include "coordinator/retention/size_limit.h"

#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <numeric>

#include "coordinator/retention/collector.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

/// How long ago each ended run was submitted, newest first.
Expected<std::vector<std::chrono::milliseconds>> ListAges(Farm& farm) {
  const int64_t now = TRY(farm.state.Apply("clock")).integer;
  std::vector<std::chrono::milliseconds> ages;
  for (const std::string& id : TRY(farm.runs.List(RunStore::Which::kAll))) {
    const v1::Run run = TRY(farm.runs.Load(id)).run;
    if (!IsFinal(run.state())) continue;
    ages.emplace_back(now -
                      google::protobuf::util::TimeUtil::TimestampToMilliseconds(run.submitted()));
  }
  return ages;
}

}  // namespace

Expected<RetentionPolicy> FitToSize(Farm& farm, const RetentionPolicy& policy, bool keeps_newest,
                                    const std::stop_token& stop) {
  const auto size_under = [&](const RetentionPolicy& each) -> Expected<uint64_t> {
    return BytesNeeded(TRY(CollectGarbage(farm, each, /*dry_run=*/true, stop)));
  };
  if (policy.max_bytes == 0 || TRY(size_under(policy)) <= policy.max_bytes) return policy;

  const auto ages = TRY(ListAges(farm));
  const auto listed = std::chrono::steady_clock::now();
  const auto keeping = [&](size_t runs) {
    const auto since =
        std::chrono::ceil<std::chrono::milliseconds>(std::chrono::steady_clock::now() - listed);
    RetentionPolicy tighter = policy;
    tighter.max_runs = std::min<uint64_t>(policy.max_runs, runs);
    tighter.keep_results = runs == 0 ? std::chrono::milliseconds(0)
                                     : std::clamp(ages[runs - 1] + since, {}, policy.keep_results);
    return tighter;
  };
  size_t fitting = keeps_newest && !ages.empty() ? 1 : 0;
  // Nights share most of their files. If those alone are too many, removing history gains nothing.
  const uint64_t least = TRY(size_under(keeping(fitting)));
  const uint64_t limit =
      least <= policy.max_bytes ? policy.max_bytes : least + policy.max_bytes / 10;
  for (size_t too_many = ages.size() + 1; too_many - fitting > 1;) {
    const size_t middle = std::midpoint(fitting, too_many);
    (TRY(size_under(keeping(middle))) <= limit ? fitting : too_many) = middle;
  }
  return keeping(fitting);
}

}  // namespace opgrid
