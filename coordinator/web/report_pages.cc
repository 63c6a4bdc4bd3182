#include <absl/strings/ascii.h>

#include "coordinator/access/limits.h"
#include "coordinator/runs/baselines.h"
#include "coordinator/runs/run_requests.h"
#include "coordinator/web/addresses.h"
#include "coordinator/web/pages.h"
#include "coordinator/web/parts.h"
#include "report/analysis/comparison.h"
#include "report/json/json_report.h"
#include "report/page/html_report.h"

namespace opgrid {
namespace {

HttpResponse Show(const PageContext& context, const v1::Report& report) {
  const auto read_logs = [&](std::span<const std::string> digests) {
    std::map<std::string, std::string> logs;
    for (const std::string& digest : digests) {
      if (auto log = context.farm.blobs.Read(digest)) logs[digest] = *std::move(log);
    }
    return logs;
  };
  return HttpResponse::Of(
      200, HttpResponse::kHtml,
      RenderHtml(Grid(report), context.server, read_logs, Navigation(&report.run()).markup()));
}

Expected<HttpResponse> ComparisonForm(Farm& farm, const std::string& old_run,
                                      const std::string& new_run) {
  constexpr size_t kSuggestions = 100;
  Html options;
  for (const StoredRun& stored : TRY(farm.runs.LoadBefore("", kSuggestions))) {
    const v1::Run& run = stored.run;
    if (run.state() != v1::RUN_STATE_FINISHED) continue;
    options += Html::Of(R"(<option value="{}">{}, {}</option>)", run.id(), Time(run.submitted()),
                        run.suite().empty() ? DescribeModels(run) : run.suite());
  }
  return Document("Compare two runs", Html::Of(R"(<form action="/compare">
<label>Old run <input name="old" value="{}" list="runs" autocomplete="off" required></label>
<label>New run <input name="new" value="{}" list="runs" autocomplete="off" required></label>
<button>Compare</button><datalist id="runs">{}</datalist></form>
<p class="faint">You get the new run's report, with the old run as its baseline.</p>)",
                                               old_run, new_run, options));
}

}  // namespace

Expected<v1::Report> ReportForPage(Farm& farm, const StoredRun& stored) {
  const std::string& id = stored.run.id();
  uint64_t jobs = 0;
  for (const auto& [toolchain, column] : stored.columns) jobs += column.progress.jobs();
  const std::string& blob = stored.report.empty() ? stored.plan : stored.report;
  if (jobs > limits::kPageUnfinishedJobs ||
      farm.blobs.SizeOf(blob).value_or(0) > limits::kPageReportBytes) {
    return Invalid("run {0} is too large for a page; use 'opgrid report {0}'", id);
  }
  return WithContext("the report of run " + id, ReportRun(farm, stored));
}

Expected<HttpResponse> ReportPage(const PageContext& context, const StoredRun& stored) {
  return Show(context, TRY(ReportForPage(context.farm, stored)));
}

Expected<HttpResponse> ReportAsJson(const PageContext& context, const StoredRun& stored) {
  v1::Report report = TRY(ReportForPage(context.farm, stored));
  AddPage(context.pages_url, *report.mutable_run());
  return HttpResponse::Of(200, HttpResponse::kJson, RenderJson(Grid(report)));
}

Expected<HttpResponse> ComparisonPage(const PageContext& context) {
  Farm& farm = context.farm;
  const std::string old_run(absl::StripAsciiWhitespace(context.request.Parameter("old")));
  const std::string new_run(absl::StripAsciiWhitespace(context.request.Parameter("new")));
  if (old_run.empty() || new_run.empty()) return ComparisonForm(farm, old_run, new_run);

  const StoredRun stored = TRY(FindRun(farm, old_run));
  TRY(CheckBaseline(stored.run));
  const v1::Report before = TRY(ReportForPage(farm, stored));
  v1::Report after = TRY(ReportForPage(farm, TRY(FindRun(farm, new_run))));
  std::vector<v1::Pairing> pairings = PairToolchains(before, after);
  // With one toolchain on each side, the reader can only mean those two.
  if (before.columns_size() == 1 && after.columns_size() == 1) {
    pairings.front().set_old_toolchain(before.columns(0).toolchain());
  }
  std::vector<std::string> partners;
  for (const v1::Pairing& pairing : pairings) {
    if (!pairing.old_toolchain().empty()) partners.push_back(pairing.old_toolchain());
  }
  TRY(CheckPartners(before, partners));
  *after.mutable_comparison() = Compare(before, after, pairings);
  after.mutable_run()->set_baseline(before.run().id());
  return Show(context, after);
}

}  // namespace opgrid
