#include "coordinator/survey/survey_plan.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <thread>
#include <vector>

#include "shared/planning/shard_cache.h"

namespace opgrid {
namespace {

/// Operators differ much in their number of cases, so the two children get several parts each.
constexpr int kSurveyParts = 8;

Expected<v1::ShardOutcome> GeneratePart(const v1::ShardJob& job, Sharder& sharder, bool reuse,
                                        const std::stop_token& stop) {
  v1::ShardOutcome outcome = TRY(ShardOrReuse(job, sharder, reuse, stop));
  if (!outcome.bad_options().empty()) return Invalid("{}", outcome.bad_options());
  if (outcome.has_model()) return Failed("no survey was made: {}", outcome.model().unusable());
  return outcome;
}

}  // namespace

Expected<> AddSurveyCases(const v1::SurveyRequest& request, const BlobStore& blobs, bool reuse,
                          const std::stop_token& stop, v1::Plan& plan) {
  const int count = request.ops().empty() ? kSurveyParts : std::min(request.ops_size(), 2);
  std::vector<Expected<v1::ShardOutcome>> parts(count);
  std::atomic<int> next = 0;
  const auto work = [&] {
    Sharder sharder(blobs);
    v1::ShardJob job;
    v1::SurveyPart& part = *job.mutable_survey();
    *part.mutable_request() = request;
    part.mutable_request()->clear_fix();
    part.set_count(count);
    for (int index = next++; index < count; index = next++) {
      part.set_index(index);
      parts[index] = GeneratePart(job, sharder, reuse, stop);
      if (!parts[index]) next = count;
    }
  };
  {
    const std::array threads = {std::jthread(work), std::jthread(work)};
  }
  for (Expected<v1::ShardOutcome>& part : parts) {
    const v1::ShardOutcome outcome = TRY(std::move(part));
    plan.mutable_cases()->MergeFrom(outcome.cases());
    plan.mutable_left_out()->MergeFrom(outcome.left_out());
  }
  if (plan.cases().empty() && !plan.left_out().empty())
    return Invalid("{} has no case: {}", plan.left_out(0).name(), plan.left_out(0).value());
  return {};
}

}  // namespace opgrid
