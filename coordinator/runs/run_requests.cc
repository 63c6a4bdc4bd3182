#include "coordinator/runs/run_requests.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "coordinator/replay/replay.h"
#include "coordinator/runs/baselines.h"
#include "coordinator/runs/dependent_runs.h"
#include "coordinator/runs/matrix.h"
#include "coordinator/runs/supply.h"
#include "report/analysis/slowdowns.h"
#include "report/analysis/suite_name.h"
#include "shared/base/text.h"
#include "shared/results/blob_references.h"
#include "shared/results/verdict.h"
#include "shared/toolchain_id/toolchain_id.h"

namespace opgrid {
namespace {

constexpr size_t kRunIdDigits = 12;

Expected<> Check(const v1::Submission& submission, const BlobStore& blobs) {
  if ((submission.models().empty() && !submission.has_survey()) != submission.has_errand()) {
    return Invalid("{}", submission.has_errand()
                             ? "a submission with `errand` takes the models of that run"
                             : "the submission has no model");
  }
  if (submission.toolchains().empty()) return Invalid("the submission has no toolchain");
  if (!submission.suite().empty()) TRY(CheckSuiteName(submission.suite()));
  if (!std::isfinite(submission.max_error()) || submission.max_error() < 0) {
    return Invalid("max_error is {}; it must be above zero, or unset", submission.max_error());
  }
  if (!std::isfinite(submission.max_slowdown()) || submission.max_slowdown() < 0) {
    return Invalid("max_slowdown is {}; it must be above zero, or unset",
                   submission.max_slowdown());
  }
  if (!(submission.recheck() >= 0) || submission.recheck() > 1) {
    return Invalid("recheck is {}; it must be from 0 to 1", submission.recheck());
  }
  std::set<std::string_view> toolchains;
  for (const std::string& toolchain : submission.toolchains()) {
    TRY(ToolchainId::Parse(toolchain));
    if (!toolchains.insert(toolchain).second) return Invalid("{} is listed twice", toolchain);
  }
  std::set<std::string_view> names;
  for (const v1::ModelSource& model : submission.models()) {
    if (!names.insert(model.name()).second) return Invalid("two models are named {}", model.name());
    for (const v1::ExternalFile& file : model.external_files()) {
      if (StaysInside(file.location())) continue;
      return Invalid("{}: the data path '{}' leaves the model's folder", model.name(),
                     file.location());
    }
  }
  Digests digests;
  AddBlobs(submission, digests);
  for (const std::string& digest : digests) {
    if (!blobs.Touch(digest)) return Invalid("blob '{:.64}' was not uploaded", digest);
  }
  return {};
}

Expected<> CheckRoomFor(const std::string& run, Farm& farm) {
  const auto unfinished = TRY(farm.runs.List(RunStore::Which::kUnfinished));
  // A repeated request makes no new run.
  if (unfinished.size() < farm.settings.max_unfinished_runs ||
      std::ranges::contains(unfinished, run)) {
    return {};
  }
  return Full("it is at its limit of {}; wait, or cancel one",
              Count(farm.settings.max_unfinished_runs, "unfinished run"));
}

}  // namespace

Expected<std::string> SubmitRun(Farm& farm, v1::Submission submission,
                                const std::string& request_id) {
  TRY(Check(submission, farm.blobs));
  if (submission.has_errand()) TRY(PlanOfParent(farm, submission.errand()));
  v1::Run run;
  run.set_id(request_id.empty() ? RandomHex(kRunIdDigits)
                                : DigestOf(request_id).substr(0, kRunIdDigits));
  TRY(CheckRoomFor(run.id(), farm));
  run.set_suite(submission.suite());
  run.set_max_error(submission.max_error());
  *run.mutable_fail_on() = submission.fail_on();
  run.set_max_slowdown(submission.max_slowdown());
  run.set_optimise(submission.optimise());
  run.set_judging(kJudgingVersion);
  if (submission.has_survey()) {
    *run.mutable_survey() = submission.survey();
    run.mutable_survey()->clear_node_tests();
  }
  run.set_baseline(TRY(ResolveBaseline(farm, submission)));
  if (FailsOnSlower(run) && !submission.has_baseline_report())
    submission.add_notes("--fail-on slower has compared no time, since the run has no baseline");
  *run.mutable_notes() = submission.notes();
  for (const v1::ModelSource& model : submission.models()) run.add_models(model.name());
  for (const std::string& toolchain : submission.toolchains()) {
    run.add_toolchains()->set_toolchain(toolchain);
  }
  const std::string stored = TRY(farm.blobs.PutMessage(submission));
  Digests blobs = {stored};
  AddBlobs(submission, blobs);
  if (farm.settings.sync) TRY(farm.blobs.Sync(blobs));
  TRY(farm.runs.Create(run, stored));
  spdlog::info("run {} submitted: {}{} on {}", run.id(), Count(run.models_size(), "model"),
               run.has_survey() ? " and a survey" : "", Join(submission.toolchains()));
  return run.id();
}

Expected<StoredRun> FindRun(Farm& farm, const std::string& name) {
  if (name != "last") return farm.runs.Load(name);
  const std::vector<std::string> newest = TRY(farm.runs.List(RunStore::Which::kAll, 1));
  if (newest.empty()) return NotFound("there are no runs yet");
  return farm.runs.Load(newest.front());
}

Expected<v1::Run> DescribeRun(Farm& farm, const StoredRun& stored) {
  v1::Run run = stored.run;
  if (IsFinal(run.state())) return run;
  // Its driver puts it back if it is lost.
  const auto submission = farm.blobs.ReadMessage<v1::Submission>(stored.submission);
  if (!submission) return run;
  const auto roster = TRY(farm.workers.CurrentRoster());
  for (v1::ToolchainProgress& progress : *run.mutable_toolchains()) {
    const std::string& toolchain = progress.toolchain();
    const Supply supply =
        FindSupply(roster->workers, submission->pool(), toolchain, progress.fingerprint());
    if (supply.ready != nullptr || supply.coming) continue;
    progress.set_unserved(true);
    progress.set_unserved_reason(
        supply.best != nullptr
            ? std::format("no worker offers {} as it was when the run began", toolchain)
            : std::format("no worker offers {}{}{}{}", toolchain, supply.hint,
                          supply.fault.empty() ? "" : ": ", supply.fault));
  }
  return run;
}

Expected<v1::Report> ReportRun(Farm& farm, const StoredRun& stored) {
  if (!stored.report.empty()) {
    auto report = TRY(farm.blobs.ReadMessage<v1::Report>(stored.report));
    *report.mutable_run() = stored.run;
    return report;
  }
  v1::Plan plan;
  if (!stored.plan.empty()) plan = TRY(ReadPlan(stored.plan, farm.blobs));
  Derivations derivations(farm.blobs, stored.run.id());
  Replay replay(farm.runs, stored, derivations);
  TRY(replay.LoadAll());
  // A run that ended just now has taken its results along into its report.
  if (const StoredRun now = TRY(farm.runs.Load(stored.run.id())); !now.report.empty()) {
    return ReportRun(farm, now);
  }
  auto submission = TRY(farm.blobs.ReadMessage<v1::Submission>(stored.submission));
  submission.set_no_reduce(true);
  submission.clear_fix();
  const FollowUpContext context = ContextFor(submission, plan, replay, farm.blobs);
  v1::Report report;
  *report.mutable_run() = stored.run;
  *report.mutable_plan() = plan;
  for (const v1::ToolchainProgress& progress : stored.run.toolchains()) {
    *report.add_columns() = TRY(BuildColumn(progress.toolchain(), context)).column;
  }
  return report;
}

}  // namespace opgrid
