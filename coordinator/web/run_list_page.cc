#include <algorithm>
#include <ranges>
#include <set>

#include "coordinator/runs/run_requests.h"
#include "coordinator/web/pages.h"
#include "coordinator/web/parts.h"
#include "shared/base/lists.h"
#include "shared/base/text.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

constexpr size_t kRunsPerPage = 100;

std::string DescribeToolchains(const v1::Run& run) {
  return JoinFirst(std::views::transform(run.toolchains(), &v1::ToolchainProgress::toolchain), 3);
}

/// Never green: only the report knows whether the models were shown to work.
Html Outcome(const v1::Run& run) {
  if (run.state() != v1::RUN_STATE_FINISHED) return Mark("doubtful", WordFor(run.state()));
  const bool is_compared = !run.baseline().empty();
  const uint64_t failures = is_compared ? run.regressions() : run.findings();
  Html outcome = run.complete() ? Html() : Html::Of("{} ", Mark("doubtful", "incomplete"));
  if (failures == 0 && run.failed_on() > 0) {
    outcome += Mark("bad", std::format("{} rejected by --fail-on", run.failed_on()));
  } else if (failures > 0 || run.complete()) {
    outcome += Mark(failures > 0 ? "bad" : "neutral",
                    Count(failures, is_compared ? "regression" : "finding"));
  }
  if (is_compared && run.findings() > 0)
    outcome += Aside(Count(run.findings(), "finding") + " in all");
  return outcome;
}

Html OverallProgress(const v1::Run& run) {
  if (run.state() == v1::RUN_STATE_SHARDING) return "making cases";
  uint64_t done = 0;
  uint64_t jobs = 0;
  for (const v1::ToolchainProgress& progress : run.toolchains()) {
    done += progress.done();
    jobs += progress.jobs();
  }
  Html html = ProgressBar(done, jobs);
  if (std::ranges::any_of(run.toolchains(), &v1::ToolchainProgress::unserved)) {
    html += Html::Of(" {}", Mark("doubtful", "needs a worker"));
  }
  return html;
}

HtmlRow RunRow(const v1::Run& run) {
  return {RunLink(run),
          run.has_ended() ? Outcome(run) : OverallProgress(run),
          Time(run.submitted()),
          run.suite().empty() ? Html() : SuiteLink(run.suite()),
          DescribeModels(run),
          DescribeToolchains(run),
          Html::Of("<time>{}</time>", Elapsed(run))};
}

HtmlRow RunTitles(const char* state) {
  return {"Run", state, "Submitted", "Suite", "Models", "Toolchains", "Time"};
}

Expected<std::vector<HtmlRow>> UnfinishedRows(Farm& farm) {
  std::vector<HtmlRow> rows;
  for (const std::string& id : TRY(farm.runs.List(RunStore::Which::kUnfinished, kRunsPerPage))) {
    rows.push_back(RunRow(TRY(DescribeRun(farm, TRY(farm.runs.Load(id))))));
  }
  return rows;
}

Expected<Html> SuiteList(Farm& farm, const std::vector<StoredRun>& newest) {
  std::set<std::string> suites(std::from_range, TRY(farm.runs.ListSuites()));
  for (const StoredRun& stored : newest) suites.insert(stored.run.suite());
  suites.erase("");
  if (suites.empty()) return Html();
  Html links;
  for (const std::string& suite : suites) links += Html::Of("<span>{}</span>", SuiteLink(suite));
  return Html::Of(R"(<p>Suites: <span class="commas">{}</span></p>)", links);
}

}  // namespace

Expected<HttpResponse> RunListPage(const PageContext& context) {
  const std::string before = context.request.Parameter("before");
  const std::vector<StoredRun> runs = TRY(context.farm.runs.LoadBefore(before, kRunsPerPage));
  Html body;
  std::chrono::seconds refresh{};
  if (before.empty()) {
    const std::vector<HtmlRow> unfinished = TRY(UnfinishedRows(context.farm));
    refresh = std::chrono::seconds(unfinished.empty() ? 30 : 3);
    body = Html::Of("{}<h2>In progress</h2>{}", TRY(SuiteList(context.farm, runs)),
                    HtmlTable(RunTitles("Progress"), unfinished, "No run is in progress."));
  }
  std::vector<HtmlRow> ended;
  for (const StoredRun& stored : runs) {
    if (stored.run.has_ended()) ended.push_back(RunRow(stored.run));
  }
  body += Html::Of("<h2>Ended</h2>{}", HtmlTable(RunTitles("Outcome"), ended, "There are none."));
  if (runs.size() == kRunsPerPage) {
    body += Html::Of("<p>{}</p>", Link("/?before=" + runs.back().run.id(), "Older runs"));
  }
  return Document("Runs", body, refresh);
}

}  // namespace opgrid
