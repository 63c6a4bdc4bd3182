#include "report/json/json_report.h"

#include <google/protobuf/util/time_util.h>
#include <nlohmann/json.hpp>

#include <ranges>
#include <utility>

#include "report/analysis/history.h"
#include "report/analysis/notes.h"
#include "report/analysis/outcome.h"
#include "report/analysis/overview.h"
#include "report/analysis/ranking.h"
#include "report/json/comparison_json.h"
#include "report/json/json_fields.h"
#include "report/json/manifest.h"
#include "report/json/result_json.h"
#include "report/json/survey_json.h"
#include "shared/results/nodes.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

using Json = nlohmann::ordered_json;

Json HistoryJson(const History& history) {
  Json json = Json::object();
  SetUnlessEmpty(json, "first_bad", history.first_bad);
  SetUnlessEmpty(json, "first_fixed", history.first_fixed);
  SetUnlessEmpty(json, "newest_working", history.newest_working);
  return json;
}

Json FixJson(const v1::Fix& fix) {
  Json json = {{"state", WordFor(fix.state())},
               {"reason", fix.reason()},
               {"rewrites", ListJson(std::views::transform(fix.changes(), &v1::Change::rewrite))}};
  if (!fix.after().empty()) json["after"] = ResultJson(fix.after(0));
  if (!fix.has_bundle()) return json;
  const auto describe = [](const v1::BundlePart& part) {
    return part.compiled() ? ResultJson(part.result()) : Json();
  };
  json["bundle"] = {{"state", WordFor(fix.bundle().state())},
                    {"accelerated_share", fix.bundle().accelerated_share()},
                    {"parts", ListJson(std::views::transform(fix.bundle().parts(), describe))}};
  return json;
}

void AddResults(Json& entry, const Grid::Row& row, const Grid& grid) {
  if (row.model != nullptr) SetUnlessEmpty(entry, "data", DataOf(*row.model));
  entry["results"] = Json::object();
  for (const v1::Column& column : grid.report.columns()) {
    const v1::Result* result = ResultOf(column, row.subject);
    if (result != nullptr) entry["results"][column.toolchain()] = ResultJson(*result);
  }
  for (const v1::Fix& fix : grid.report.fixes()) {
    if (row.model != nullptr && fix.model() == row.model->name())
      entry["fixes"][fix.toolchain()] = FixJson(fix);
  }
  entry["history"] = Json::object();
  for (const Family& family : grid.families) {
    entry["history"][family.name] = HistoryJson(HistoryOf(family, row.subject));
  }
}

Json RankingJson(const v1::Plan& plan, const v1::Column& column) {
  Json ranking = Json::array();
  for (const Blocker& blocker : RankFindings(plan, column)) {
    Json& entry = ranking.emplace_back();
    if (blocker.cases.empty()) {
      entry["model"] = blocker.blocks.front();
    } else {
      entry["op"] = blocker.cases.front()->op();
      entry["cases"] = ListJson(std::views::transform(blocker.cases, &v1::Case::id));
    }
    entry["verdict"] = WordFor(blocker.result->verdict());
    entry["unblocks"] = blocker.unblocks;
    entry["blocks"] = blocker.blocks;
  }
  return ranking;
}

Json ToolchainJson(const v1::ToolchainProgress& toolchain) {
  Json json = {{"id", toolchain.toolchain()},
               {"family", FamilyName(toolchain.toolchain())},
               {"fingerprint", toolchain.fingerprint()}};
  if (toolchain.rechecked() > 0) json["rechecked"] = toolchain.rechecked();
  for (const v1::StaleResult& stale : toolchain.stale().results()) {
    json["stale"].push_back({{"subject", stale.subject()},
                             {"cached", WordFor(stale.cached())},
                             {"now", WordFor(stale.now())}});
  }
  return json;
}

Json RunJson(const Grid& grid) {
  const v1::Report& report = grid.report;
  const v1::Run& run = report.run();
  Json json = {{"run", run.id()},
               {"state", WordFor(run.state())},
               {"status", HeadlineOf(grid).status},
               {"gaps", ListGaps(report)},
               {"notes", ListNotes(run)},
               {"submitted", google::protobuf::util::TimeUtil::ToString(run.submitted())}};
  if (run.has_ended()) json["ended"] = google::protobuf::util::TimeUtil::ToString(run.ended());
  SetUnlessEmpty(json, "failure", run.failure());
  SetUnlessEmpty(json, "suite", run.suite());
  SetUnlessEmpty(json, "page", run.page());

  if (run.judging() > 0) json["judging"] = run.judging();
  if (run.max_error() > 0) json["max_error"] = run.max_error();
  if (run.max_slowdown() > 0) json["max_slowdown"] = run.max_slowdown();
  if (run.optimise()) json["optimise"] = true;
  for (const int kind : run.fail_on())
    json["fail_on"].push_back(WordFor(static_cast<v1::FailOn>(kind)));
  json["toolchains"] = Json::array();
  for (const v1::ToolchainProgress& toolchain : run.toolchains()) {
    json["toolchains"].push_back(ToolchainJson(toolchain));
  }
  if (report.has_comparison()) json["comparison"] = ComparisonJson(report.comparison());
  json["advice"] = AdviceJson(report);
  json["ranking"] = Json::object();
  for (const v1::Column& column : report.columns()) {
    json["ranking"][column.toolchain()] = RankingJson(report.plan(), column);
  }
  if (run.has_survey()) {
    json["survey"] = SurveyJson(report);
    json["support"] = SupportJson(report);
  }
  return json;
}

}  // namespace

Json AdviceJson(const v1::Report& report) {
  Json list = Json::array();
  for (const Advice& advice : AdviseOnUpgrades(report)) {
    list.push_back({{"from", advice.from},
                    {"to", advice.to},
                    {"answer", AnswerWord(advice.answer)},
                    {"text", advice.text}});
  }
  return list;
}

std::string RenderJson(const Grid& grid) {
  Json manifest = ManifestJson(grid.report.plan());
  auto row = grid.rows.begin();
  for (const char* list : {"cases", "models"}) {
    for (Json& entry : manifest[list]) AddResults(entry, *row++, grid);
  }
  Json json = {{"format", manifest["format"]}};
  json.update(RunJson(grid));
  // An ordered object copies its members when it grows, so the large ones go in last.
  json["cases"] = nullptr;
  json["models"] = nullptr;
  for (const char* list : {"cases", "models"}) json[list] = std::move(manifest[list]);
  // In ASCII, exact names are safe to print too.
  return json.dump(1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + "\n";
}

}  // namespace opgrid
