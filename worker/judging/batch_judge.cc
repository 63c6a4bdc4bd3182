#include "worker/judging/batch_judge.h"

#include "shared/results/verdict.h"
#include "worker/judging/control.h"

namespace opgrid {
namespace {

// What is killed this often in a row is killed for its own appetite.
constexpr int kMostDisturbances = 3;

bool NeedsConfirming(v1::Verdict verdict) {
  return IsFinding(verdict) && verdict != v1::VERDICT_UNSUPPORTED;
}

/// Such a refusal is never a case's verdict.
bool YieldsToAnotherForm(const v1::Trial& trial, const v1::Result& result) {
  return !trial.whole_model() && result.verdict() == v1::VERDICT_UNSUPPORTED &&
         result.refused_for() == v1::REFUSED_FOR_CONTEXT;
}

v1::Result JudgeInNewProcess(const JudgeContext& context, const Assignment& assignment) {
  return Judge(context, *MakeRunner(context), assignment.trial, assignment.dropped);
}

}  // namespace

Expected<> BatchJudge::CheckControl(const std::stop_token& stop) {
  const v1::Trial control = TRY(MakeControl(context_.toolchain.Abilities(), context_.blobs));
  v1::Result result = RunControl(control, stop);
  for (int tries = 1; result.transient() && tries < kMostDisturbances; ++tries) {
    result = RunControl(control, stop);
  }
  if (Works(result.verdict())) return {};
  const Toolchain& toolchain = context_.toolchain;
  const bool is_ours = toolchain.recipe().install && toolchain.image().empty();
  return Failed("{} failed its control, a small Conv ({}): {}{}", toolchain.id().Text(),
                WordFor(result.verdict()), result.message(),
                is_ours ? "; 'opgrid toolchains install --force' installs it again" : "");
}

v1::Result BatchJudge::RunControl(const v1::Trial& control, const std::stop_token& stop) {
  if (!HasLiveRunner()) runner_ = MakeRunner(context_);
  v1::Result result = Judge(context_, *runner_, control, stop);
  if (!Works(result.verdict())) runner_.reset();
  return result;
}

Expected<> BatchJudge::JudgeBatch(std::span<Assignment> batch, const std::stop_token& stop) {
  std::vector<Suspect> suspects;
  for (Assignment& assignment : batch) {
    if (assignment.has_blobs.valid() && !assignment.has_blobs.get()) continue;
    if (assignment.dropped.stop_requested() || assignment.deferred.stop_requested()) continue;
    if (!HasLiveRunner()) TRY(Settle(std::exchange(suspects, {}), stop));

    v1::Result result =
        Undisturbed(assignment, Judge(context_, *runner_, assignment.trial, assignment.dropped));
    // No finding rests on a second opinion, on a pack, or on an option that fix only tries.
    const v1::Trial& trial = assignment.trial;
    const bool is_evidence = !trial.second_opinion() && trial.branches().empty() &&
                             (trial.options().empty() || !result.board().empty());
    const bool is_doubted = is_evidence && NeedsConfirming(result.verdict());
    const bool repeats = is_doubted && RepeatsInSpare(assignment, result);
    if (is_doubted && !repeats) result = Confirm(assignment, std::move(result));
    if (assignment.dropped.stop_requested()) continue;
    // A board has passed its control since, and may be the last one that the case left alive.
    if (is_evidence && IsFinding(result.verdict()) && result.board().empty() &&
        !YieldsToAnotherForm(assignment.trial, result)) {
      suspects.push_back({&assignment, std::move(result), repeats});
    } else {
      assignment.result = std::move(result);
    }
  }
  if (suspects.empty()) return {};
  return Settle(std::move(suspects), stop);
}

v1::Result BatchJudge::Undisturbed(const Assignment& assignment, v1::Result result) const {
  for (int tries = 1; result.transient() && tries < kMostDisturbances; ++tries) {
    result = JudgeInNewProcess(context_, assignment);
  }
  return result;
}

v1::Result BatchJudge::JudgeAfresh(const Assignment& assignment) const {
  return Undisturbed(assignment, JudgeInNewProcess(context_, assignment));
}

bool BatchJudge::RepeatsInSpare(const Assignment& assignment, v1::Result& first) {
  // A timeout would end the spare.
  if (!spare_ || !spare_->IsAlive() || !spare_->KeepsTasksApart() || first.transient() ||
      first.verdict() == v1::VERDICT_TIMEOUT) {
    return false;
  }
  const v1::Result second = Judge(context_, *spare_, assignment.trial, assignment.dropped);
  first.set_flaky(Works(second.verdict()));
  return second.verdict() == first.verdict() && !second.transient();
}

v1::Result BatchJudge::Confirm(const Assignment& assignment, v1::Result first) {
  // It has repeated itself already.
  if (first.transient()) return first;
  spare_ = MakeRunner(context_);
  v1::Result second = Judge(context_, *spare_, assignment.trial, assignment.dropped);
  if (!spare_->KeepsTasksApart()) spare_.reset();
  second = Undisturbed(assignment, std::move(second));
  // An unconfirmed finding is not reported. The job is tried again instead.
  if (second.verdict() == v1::VERDICT_ERROR) return second;
  const bool flaky = first.flaky() || first.verdict() != second.verdict();
  v1::Result& worse = Severity(first.verdict()) > Severity(second.verdict()) ? first : second;
  worse.set_flaky(flaky);
  return std::move(worse);
}

Expected<> BatchJudge::Settle(std::vector<Suspect> suspects, const std::stop_token& stop) {
  const bool was_alive = HasLiveRunner();
  const bool vouched_for =
      was_alive &&
      Works(RunControl(TRY(MakeControl(context_.toolchain.Abilities(), context_.blobs)), stop)
                .verdict());
  if (!vouched_for) {
    spare_.reset();
    TRY(CheckControl(stop));
  }
  for (auto& [assignment, result, was_repeated_in_spare] : suspects) {
    // The process went bad, and nobody can tell since when, so what it alone has said is void.
    if (!vouched_for && (result.verdict() == v1::VERDICT_UNSUPPORTED || was_repeated_in_spare ||
                         (was_alive && result.flaky()))) {
      result = JudgeAfresh(*assignment);
      if (NeedsConfirming(result.verdict())) result = Confirm(*assignment, std::move(result));
    }
    if (!assignment->dropped.stop_requested()) assignment->result = std::move(result);
  }
  return {};
}

}  // namespace opgrid
