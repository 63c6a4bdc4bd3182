#include "coordinator/runs/baselines.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <optional>
#include <ranges>
#include <set>

#include "coordinator/runs/run_requests.h"
#include "report/analysis/comparison.h"
#include "report/analysis/families.h"
#include "report/analysis/outcome.h"

namespace opgrid {
namespace {

std::set<std::string> NamesOf(const v1::SurveyRequest& survey) {
  const auto lower = [](const std::string& op) { return absl::AsciiStrToLower(op); };
  return {std::from_range, std::views::transform(survey.ops(), lower)};
}

/// One suite may be run for one toolchain after another. Their nights are not each other's
/// baselines.
bool CanPrecede(const v1::Run& run, const v1::Submission& submission) {
  const auto is_submitted = [&](const v1::ToolchainProgress& progress) {
    return std::ranges::contains(submission.toolchains(), FamilyName(progress.toolchain()),
                                 FamilyName);
  };
  // Without a suite, nothing else says that two runs have the same cases.
  const bool is_alike = submission.suite().empty()
                            ? run.has_survey() == submission.has_survey() &&
                                  NamesOf(run.survey()) == NamesOf(submission.survey())
                            : run.suite() == submission.suite();
  return run.complete() && is_alike && std::ranges::any_of(run.toolchains(), is_submitted);
}

/// A quick survey lacks most cases of a full one, so it would hide their regressions.
bool IsAsDeep(const v1::SurveyRequest& earlier, const v1::SurveyRequest& survey) {
  return survey.depth() != v1::SurveyRequest::DEPTH_FULL || earlier.depth() == survey.depth();
}

/// Notes in the submission the runs that it passes over because their reports are lost.
Expected<std::optional<StoredRun>> FindLastComplete(Farm& farm, v1::Submission& submission) {
  constexpr int kMostNamedRuns = 5;
  int lost = 0;
  std::optional<StoredRun> with_some;
  for (const std::string& id : TRY(farm.runs.List(RunStore::Which::kAll))) {
    Expected<StoredRun> stored = farm.runs.Load(id);
    // It was collected as garbage just now.
    if (!stored && stored.error().kind == Error::Kind::kNotFound) continue;
    if (!CanPrecede(TRY(stored).run, submission)) continue;
    const auto has_partner = [&](const std::string& toolchain) {
      return std::ranges::contains(stored->run.toolchains(), FamilyName(toolchain),
                                   [](const auto& each) { return FamilyName(each.toolchain()); });
    };
    // Without a partner, a toolchain's known failures would all be regressions.
    const bool has_all = std::ranges::all_of(submission.toolchains(), has_partner) &&
                         IsAsDeep(stored->run.survey(), submission.survey());
    if (!has_all && with_some) continue;
    if (const auto report = farm.blobs.PathOf(stored->report);
        !report && report.error().kind == Error::Kind::kNotFound) {
      if (++lost <= kMostNamedRuns) {
        submission.add_notes(
            std::format("run {} is not the baseline, since its report is lost or damaged", id));
      }
      continue;
    }
    if (has_all) return *std::move(stored);
    with_some = *std::move(stored);
  }
  return with_some;
}

}  // namespace

Expected<> CheckPartners(const v1::Report& baseline, const std::vector<std::string>& toolchains) {
  for (const std::string& toolchain : toolchains) {
    const v1::Column* partner = PartnerOf(toolchain, baseline);
    if (partner == nullptr) continue;
    const auto is_judged = [&](const Subject& row) { return IsJudged(VerdictOf(*partner, row)); };
    if (std::ranges::none_of(SubjectsOf(baseline.plan()), is_judged)) {
      return Invalid("run {} cannot be a baseline: it judged nothing on {}", baseline.run().id(),
                     partner->toolchain());
    }
  }
  return {};
}

Expected<std::string> ResolveBaseline(Farm& farm, v1::Submission& submission) {
  if (submission.has_baseline_run()) {
    const std::optional<StoredRun> stored =
        submission.baseline_run() == "last"
            ? TRY(FindLastComplete(farm, submission))
            : TRY(WithContext("the baseline", farm.runs.Load(submission.baseline_run())));
    submission.clear_baseline();
    if (!stored) return "";
    TRY(CheckBaseline(stored->run));
    const v1::Report report = TRY(WithContext("the report of the baseline, run " + stored->run.id(),
                                              ReportRun(farm, *stored)));
    submission.set_baseline_report(TRY(farm.blobs.PutMessage(report)));
  }
  if (!submission.has_baseline_report()) return "";
  v1::Report baseline;
  if (!baseline.ParseFromString(TRY(farm.blobs.Read(submission.baseline_report())))) {
    return Invalid("the baseline is not a Report");
  }
  TRY(CheckBaseline(baseline.run()));
  TRY(CheckPartners(baseline, {std::from_range, submission.toolchains()}));
  return baseline.run().id();
}

Expected<> CompareWithBaseline(Farm& farm, const v1::Submission& submission, v1::Report& report) {
  if (submission.has_baseline_report()) {
    const auto baseline = TRY(farm.blobs.ReadMessage<v1::Report>(submission.baseline_report()));
    *report.mutable_comparison() = Compare(baseline, report);
  }
  report.mutable_run()->set_regressions(CountRegressions(report.comparison()));
  report.mutable_run()->set_complete(IsComplete(report));
  return {};
}

}  // namespace opgrid
