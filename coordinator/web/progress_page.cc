#include "coordinator/runs/run_requests.h"
#include "coordinator/web/addresses.h"
#include "coordinator/web/pages.h"
#include "coordinator/web/parts.h"
#include "shared/base/text.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

Html CurrentWork(const v1::ToolchainProgress& progress) {
  const auto warn = [](const std::string& text) {
    return Html::Of("{} {}", Mark("doubtful", ""), text);
  };
  if (!progress.abandoned().empty()) return warn(progress.abandoned());
  if (progress.unserved()) return warn(progress.unserved_reason());
  const v1::Activity& activity = progress.activity();
  if (activity.subjects().empty()) return activity.phase();
  return std::format("{}: {}", activity.phase(), Join(activity.subjects()));
}

}  // namespace

Expected<HttpResponse> ProgressPage(const PageContext& context, const StoredRun& stored) {
  const v1::Run run = TRY(DescribeRun(context.farm, stored));
  Html body = Html::Of("<p>{}{}. Submitted at {}, {} ago.</p>", DescribeModels(run),
                       run.suite().empty() ? Html() : Html::Of(", of {}", SuiteLink(run.suite())),
                       Time(run.submitted()), Elapsed(run));
  if (!run.hindrance().empty()) {
    body += Html::Of("<p>{} {}</p>", Mark("doubtful", "The run is held up:"), run.hindrance());
  }
  if (run.state() == v1::RUN_STATE_SHARDING) body += Html::Of("<p>Its cases are being made.</p>");

  std::vector<HtmlRow> toolchains;
  std::vector<HtmlRow> answers;
  for (const v1::ToolchainProgress& progress : run.toolchains()) {
    toolchains.push_back({progress.toolchain(), ProgressBar(progress.done(), progress.jobs()),
                          progress.cached(), CurrentWork(progress)});
    for (const v1::EarlyAnswer& answer : progress.activity().answers()) {
      // Its verdict alone does not say that the values were compared.
      answers.push_back({answer.model(), progress.toolchain(),
                         Mark(IsFinding(answer.verdict()) ? "bad" : "neutral", answer.summary())});
    }
  }
  body += HtmlTable({"Toolchain", "Progress", "From the cache", "Now"}, toolchains, "");
  if (!answers.empty()) {
    body += Html::Of("<h2>Whole models</h2>{}",
                     HtmlTable({"Model", "Toolchain", "Works"}, answers, ""));
  }
  body += Html::Of("<p>This page becomes the report when the run ends. {}.</p>",
                   Link(RunPath(run.id()) + "?partial", "See the results so far"));
  return Document(std::format("Run {} is in progress", run.id()), body, std::chrono::seconds(2));
}

}  // namespace opgrid
