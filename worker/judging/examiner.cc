#include "worker/judging/examiner.h"

#include "shared/results/verdict.h"
#include "worker/judging/control.h"

namespace opgrid {
namespace {

bool NeedsConfirming(v1::Verdict verdict) {
  return IsFinding(verdict) && verdict != v1::VERDICT_UNSUPPORTED;
}

}  // namespace

Expected<> Examiner::CheckControl(const std::stop_token& stop) {
  if (!HasLiveRunner()) runner_ = MakeRunner(bench_.toolchain, bench_.scratch);
  const v1::Trial control = TRY(MakeControl(bench_.toolchain.Abilities(), bench_.blobs));
  const v1::Result result = Judge(bench_, *runner_, control, stop);
  if (result.verdict() == v1::VERDICT_PASS || result.verdict() == v1::VERDICT_FALLBACK) return {};
  runner_.reset();
  return Failed("{} failed its control, a small Conv ({}): {}", bench_.toolchain.id().Text(),
                WordFor(result.verdict()), result.message());
}

Expected<> Examiner::Examine(std::span<Assignment> batch, const std::stop_token& stop) {
  std::vector<Suspect> suspects;
  for (Assignment& assignment : batch) {
    if (assignment.dropped.stop_requested()) continue;
    if (!HasLiveRunner()) TRY(Settle(std::exchange(suspects, {}), stop));

    v1::Result result = Judge(bench_, *runner_, assignment.trial, assignment.dropped);
    const bool is_evidence = !assignment.trial.second_opinion();
    if (is_evidence && NeedsConfirming(result.verdict())) {
      result = Confirm(assignment, std::move(result));
    }
    if (assignment.dropped.stop_requested()) continue;
    if (is_evidence && IsFinding(result.verdict())) {
      suspects.push_back({&assignment, std::move(result)});
    } else {
      assignment.result = std::move(result);
    }
  }
  if (suspects.empty()) return {};
  return Settle(std::move(suspects), stop);
}

v1::Result Examiner::JudgeAfresh(const Assignment& assignment) const {
  return Judge(bench_, *MakeRunner(bench_.toolchain, bench_.scratch), assignment.trial,
               assignment.dropped);
}

v1::Result Examiner::Confirm(const Assignment& assignment, v1::Result first) const {
  v1::Result second = JudgeAfresh(assignment);
  // An unconfirmed finding is not reported. The job is tried again instead.
  if (second.verdict() == v1::VERDICT_ERROR) return second;
  const bool flaky = first.verdict() != second.verdict();
  v1::Result& worse = Severity(first.verdict()) > Severity(second.verdict()) ? first : second;
  worse.set_flaky(flaky);
  return std::move(worse);
}

Expected<> Examiner::Settle(std::vector<Suspect> suspects, const std::stop_token& stop) {
  const bool was_alive = HasLiveRunner();
  const bool vouched_for = was_alive && CheckControl(stop).has_value();
  if (!vouched_for) TRY(CheckControl(stop));
  for (auto& [assignment, result] : suspects) {
    // The process went bad, and nobody can tell since when, so what it alone has said is void.
    if (!vouched_for &&
        (result.verdict() == v1::VERDICT_UNSUPPORTED || (was_alive && result.flaky()))) {
      result = JudgeAfresh(*assignment);
      if (NeedsConfirming(result.verdict())) result = Confirm(*assignment, std::move(result));
    }
    if (!assignment->dropped.stop_requested()) assignment->result = std::move(result);
  }
  return {};
}

}  // namespace opgrid
