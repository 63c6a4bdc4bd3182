#include "coordinator/metrics/archive.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <ranges>
#include <set>
#include <unordered_map>

#include "coordinator/runs/run_requests.h"
#include "report/analysis/families.h"

namespace opgrid {
namespace {

Labels SuiteLabel(const std::string& suite) {
  return {{"suite", suite.empty() ? "(none)" : suite}};
}

void AddChanges(const std::string& suite,
                const google::protobuf::RepeatedPtrField<v1::CellChange>& changes,
                MetricSet::Metric& totals, MetricSet::Metric& details) {
  Labels labels = SuiteLabel(suite);
  totals.Add(labels, changes.size());
  for (const v1::CellChange& change : changes) {
    labels["toolchain"] = change.new_toolchain();
    labels["operator"] = change.has_model() ? "(whole model)" : change.op();
    details.Add(labels, 1);
  }
}

}  // namespace

Expected<bool> Archive::Update(const std::stop_token& stop) {
  std::vector<EndedRun> ended = TRY(ListEndedRuns());
  if (ended == ended_) return false;

  // A suite's complete run replaces its earlier nights on the same families of toolchains, which
  // spares reading a year of them.
  std::vector<EndedRun> wanted;
  std::map<std::string, std::set<std::string>> complete_families;
  for (const EndedRun& run : std::views::reverse(ended)) {
    std::set<std::string>& replaced = complete_families[run.suite];
    if (std::ranges::includes(replaced, run.families)) continue;
    wanted.push_back(run);
    if (run.complete && !run.suite.empty()) replaced.insert_range(run.families);
  }
  std::ranges::reverse(wanted);

  if (std::ranges::mismatch(read_, wanted).in1 != read_.end()) {
    read_.clear();
    coverage_ = {};
    costs_ = {};
    surveys_ = {};
    comparisons_.clear();
  }
  for (const EndedRun& run : std::views::drop(wanted, std::ssize(read_))) {
    if (stop.stop_requested()) return false;
    const Expected<> done = Read(run);
    if (!done && done.error().kind == Error::Kind::kUnavailable) TRY(done);
    if (!done) spdlog::warn("the metrics leave out run {}: {}", run.id, done.error().message);
    read_.push_back(run);
  }
  ended_ = std::move(ended);
  return true;
}

Expected<std::vector<Archive::EndedRun>> Archive::ListEndedRuns() const {
  std::unordered_map<std::string_view, const EndedRun*> known;
  for (const EndedRun& run : ended_) known[run.report] = &run;

  std::vector<EndedRun> ended;
  const Reply reports = TRY(farm_.state.Apply("list_reports"));
  for (const Reply& pair : reports.elements) {
    const std::string &id = pair.elements[0].text, &report = pair.elements[1].text;
    if (const auto found = known.find(report); found != known.end()) {
      ended.push_back(*found->second);
      continue;
    }
    const v1::Run run = TRY(farm_.runs.Load(id)).run;
    ended.push_back({id, report, run.suite(), run.complete(), run.ended().seconds()});
    for (const v1::ToolchainProgress& each : run.toolchains()) {
      ended.back().families.insert(FamilyName(each.toolchain()));
    }
  }
  return ended;
}

Expected<> Archive::Read(const EndedRun& run) {
  v1::Report report = TRY(ReportRun(farm_, TRY(farm_.runs.Load(run.id))));
  coverage_.Add(report);
  costs_.Add(report);
  surveys_.Add(report);
  if (!report.has_comparison()) return {};
  v1::Comparison& latest = comparisons_[run.suite];
  const auto is_outdated = [&](const v1::CellChange& change) {
    return run.families.contains(FamilyName(change.new_toolchain()));
  };
  google::protobuf::erase_if(*latest.mutable_regressions(), is_outdated);
  google::protobuf::erase_if(*latest.mutable_fixes(), is_outdated);
  latest.mutable_regressions()->MergeFrom(report.comparison().regressions());
  for (const v1::NewLimit& limit : report.comparison().new_limits()) {
    v1::CellChange& change = *latest.add_regressions();
    change.set_op(limit.op());
    change.set_new_toolchain(limit.new_toolchain());
  }
  latest.mutable_fixes()->MergeFrom(report.comparison().fixes());
  return {};
}

void Archive::Measure(MetricSet& metrics) const {
  coverage_.Measure(metrics);
  costs_.Measure(metrics);
  surveys_.Measure(metrics);

  auto& last_run = metrics.Gauge("opgrid_suite_last_run_timestamp_seconds",
                                 "When the suite's latest run ended.");
  auto& was_complete =
      metrics.Gauge("opgrid_suite_last_run_complete", "1 if that run gave the whole answer.");
  auto& last_complete = metrics.Gauge("opgrid_suite_last_complete_timestamp_seconds",
                                      "When its latest complete run ended. 0 if it had none.");
  std::set<std::string> seen;
  for (const EndedRun& run : std::views::reverse(ended_)) {
    if (run.suite.empty()) continue;
    const Labels suite = SuiteLabel(run.suite);
    last_complete.RaiseTo(suite, run.complete ? static_cast<double>(run.ended) : 0);
    if (!seen.insert(run.suite).second) continue;
    last_run.RaiseTo(suite, static_cast<double>(run.ended));
    was_complete.RaiseTo(suite, run.complete ? 1 : 0);
  }

  auto& all_regressions =
      metrics.Gauge("opgrid_suite_regressions", "Regressions in the suite's latest comparison.");
  auto& regressions = metrics.Gauge("opgrid_regressions", "The same, by toolchain and operator.");
  auto& all_fixes = metrics.Gauge("opgrid_suite_fixes", "Fixes in the suite's latest comparison.");
  auto& fixes = metrics.Gauge("opgrid_fixes", "The same, by toolchain and operator.");
  for (const std::string& suite : seen) {
    all_regressions.Add(SuiteLabel(suite), 0);
    all_fixes.Add(SuiteLabel(suite), 0);
  }
  for (const auto& [suite, comparison] : comparisons_) {
    AddChanges(suite, comparison.regressions(), all_regressions, regressions);
    AddChanges(suite, comparison.fixes(), all_fixes, fixes);
  }
}

}  // namespace opgrid
