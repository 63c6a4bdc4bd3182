#include "coordinator/followups/search.h"

#include <optional>

#include "shared/base/text.h"

namespace opgrid {

Expected<> Budget::Spend(size_t jobs) {
  if (spent_ + jobs > jobs_) return Failed("its budget of {} ran out", Count(jobs_, "job"));
  spent_ += jobs;
  return {};
}

std::unexpected<Error> Outstanding() { return Unavailable(""); }

bool IsOutstanding(const Error& error) {
  return error.kind == Error::Kind::kUnavailable && error.message.empty();
}

Expected<v1::Derived> AwaitDerived(const v1::Derivation& request, const FollowUpContext& context) {
  std::optional<v1::Derived> derived = context.derivations.Ask(request);
  if (!derived) return Outstanding();
  if (derived->has_failure()) return Failed("{}", derived->failure());
  return *std::move(derived);
}

Expected<v1::Result> AwaitResult(Cell cell, const std::string& trial,
                                 std::initializer_list<FollowUp> follow_ups,
                                 const FollowUpContext& context) {
  std::optional<v1::Result> result = context.replay.Ask(cell.toolchain, trial);
  if (!result) return Outstanding();
  cell.trial = trial;
  cell.result = *std::move(result);
  for (const FollowUp follow_up : follow_ups) {
    if (TRY(follow_up(cell, context)) == Standing::kWaiting) return Outstanding();
  }
  if (cell.result.verdict() == v1::VERDICT_ERROR) return Failed("{}", cell.result.message());
  return std::move(cell.result);
}

}  // namespace opgrid
