#include "report/page/page_data.h"

#include <nlohmann/json.hpp>

#include <format>
#include <map>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include "report/analysis/chip_tables.h"
#include "report/analysis/contrast.h"
#include "report/analysis/history.h"
#include "report/analysis/notes.h"
#include "report/analysis/overview.h"
#include "report/analysis/ranking.h"
#include "report/analysis/slowdowns.h"
#include "report/formats/cell_command.h"
#include "report/formats/escaping.h"
#include "report/formats/next_command.h"
#include "report/json/json_fields.h"
#include "report/json/json_report.h"
#include "report/page/page_results.h"
#include "report/page/survey_data.h"
#include "shared/base/lists.h"
#include "shared/results/nodes.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

using Json = nlohmann::ordered_json;

constexpr size_t kMostRankedFindings = 30;
constexpr size_t kMostNamedNodes = 3;

Json CaseNotes(const v1::Case& one) {
  Json notes = Json::array();
  if (!one.weak().empty()) notes.push_back("A pass proves little: " + one.weak());
  if (!one.no_reference().empty()) notes.push_back("It has no reference: " + one.no_reference());
  if (one.shape_only()) notes.push_back("Its values are random, so only its shapes are judged");
  return notes;
}

Json ModelNotes(const v1::Model& model) {
  Json notes = Json::array();
  if (!model.defect().empty()) notes.push_back(model.defect());
  for (const auto& [reason, nodes] : SkippedNodes(model)) {
    notes.push_back(std::format("skipped {}: {}", JoinFirst(nodes, kMostNamedNodes), reason));
  }
  for (const std::string& note : model.notes()) notes.push_back(note);
  return notes;
}

class PageWriter {
 public:
  PageWriter(const Grid& grid, const LogSource& logs) : grid_(grid), results_(grid, logs) {
    for (const v1::Column* column : grid.columns) {
      column_indices_.emplace(column->toolchain(), column_indices_.size());
    }
    for (const Grid::Row& row : grid.rows) {
      auto& indices = row.subject.is_model ? model_indices_ : case_indices_;
      indices.emplace(row.subject.key, indices.size());
    }
  }

  Json Write(std::string_view server) {
    const v1::Report& report = grid_.report;
    const auto command = [](const CellCommand& parts) {
      return Json{{"start", parts.start}, {"flags", parts.flags}};
    };
    Json data = {{"has_baseline", report.has_comparison()},
                 {"answers", Answers(server)},
                 {"chips", Chips()},
                 {"advice", AdviceJson(report)},
                 {"notes", ListJson(ListAllNotes(report))},
                 {"repro_command", command(CellCommand::Repro(report.run().id(), server))},
                 {"log_command", command(CellCommand::Log(report.run().id(), server))},
                 {"news", Json::array()},
                 {"toolchains", Json::array()}};
    for (const ChangeSummary& news : SummariseChanges(grid_)) {
      data["news"].push_back({{"title", news.title},
                              {"regressions", ChangeGroups(news.regressions)},
                              {"fixes", ChangeGroups(news.fixes)}});
    }
    for (const v1::Column* column : grid_.columns) data["toolchains"].push_back(Toolchain(*column));
    Json subjects = Json::array();
    for (const Grid::Row& row : grid_.rows) subjects.push_back(Row(row));
    data["traits"] = traits_;
    data["results"] = results_.results();
    data["logs"] = results_.logs();
    data["omissions"] = results_.omissions();
    data["subjects"] = std::move(subjects);
    return data;
  }

 private:
  size_t IndexOf(const Subject& subject) const {
    return subject.is_model ? case_indices_.size() + model_indices_.at(subject.key)
                            : case_indices_.at(subject.key);
  }

  Json Models(const std::vector<std::string>& names) const {
    return ListJson(names |
                    std::views::transform([&](auto& name) { return model_indices_.at(name); }));
  }

  Json Answers(std::string_view server) const {
    const CommandHints hints = {.server = std::string(server)};
    Json list = Json::array();
    for (const ModelAnswer& answer : AnswerForModels(grid_.report)) {
      list.push_back({{"model", model_indices_.at(answer.model->name())},
                      {"column", column_indices_.at(answer.column->toolchain())},
                      {"works", answer.Word()},
                      {"detail", answer.Detail()},
                      {"error", answer.Error()},
                      {"on_cpu", answer.OnCpu()},
                      {"next", NextCommand(answer, grid_.report.run().id(), hints)}});
    }
    return list;
  }

  Json Chips() const {
    const ChipTables chips = CompareChips(grid_.report);
    Json tables = Json::array();
    for (const ChipTable& table : chips.tables) {
      Json rows = Json::array();
      for (const auto& [answer, cells] : table.rows) {
        rows.push_back({{"column", column_indices_.at(answer.column->toolchain())},
                        {"works", answer.Word()},
                        {"cells", cells}});
      }
      tables.push_back({{"model", model_indices_.at(table.model->name())}, {"rows", rows}});
    }
    return {{"titles", chips.titles},
            {"tables", tables},
            {"notes", chips.notes},
            {"open", chips.is_the_point && !grid_.report.has_comparison()}};
  }

  Json ChangeGroups(const std::vector<ChangeGroup>& groups) const {
    Json list = Json::array();
    for (const ChangeGroup& group : groups) {
      list.push_back({{"subject", IndexOf(Subject::Of(*group.first))},
                      {"column", column_indices_.at(group.first->new_toolchain())},
                      {"old", WordFor(group.first->old_verdict())},
                      {"new", WordFor(group.first->new_verdict())},
                      {"cells", group.cells},
                      {"models", group.models},
                      {"caveat", group.caveat}});
      if (group.first->has_slowdown())
        list.back()["slower"] = DescribeSlowdown(group.first->slowdown());
    }
    return list;
  }

  Json Toolchain(const v1::Column& column) const {
    const v1::Plan& plan = grid_.report.plan();
    std::map<std::string, Cases> passing_by_op;
    for (const Grid::Row& row : grid_.rows) {
      if (row.one == nullptr || VerdictOf(column, row.subject) != v1::VERDICT_PASS) continue;
      passing_by_op[row.subject.op].push_back(row.one);
    }
    const std::vector<Blocker> blockers = RankFindings(plan, column);
    Json findings = Json::array();
    for (const Blocker& blocker : blockers | std::views::take(kMostRankedFindings)) {
      Json finding = {{"blocks", Models(blocker.blocks)}, {"unblocks", Models(blocker.unblocks)}};
      for (const v1::Case* one : blocker.cases) {
        finding["subjects"].push_back(IndexOf(Subject::Of(*one)));
      }
      if (blocker.cases.empty()) {
        finding["subjects"].push_back(IndexOf({.key = blocker.blocks.front(), .is_model = true}));
      } else {
        finding["when"] = Contrast(blocker.cases, passing_by_op[blocker.cases.front()->op()],
                                   blocker.result->edge_search());
      }
      findings.push_back(std::move(finding));
    }
    return {{"id", column.toolchain()},
            {"word", ShellWord(column.toolchain())},
            {"family", FamilyName(column.toolchain())},
            {"version", VersionOf(column.toolchain())},
            {"unranked", blockers.size() - findings.size()},
            {"findings", findings}};
  }

  Json Row(const Grid::Row& row) {
    Json json = row.model == nullptr ? Case(row) : Model(*row.model);
    if (json["notes"].empty()) json.erase("notes");
    json["cells"] = Json::array();
    for (const v1::Column* column : grid_.columns) {
      json["cells"].push_back(results_.IndexOf(row, *column));
      if (const auto* entry = grid_.since_baseline.Find(row.subject, *column)) {
        Json change = Change(*entry, "baseline");
        // The page has no other trace of the baseline's result.
        SetUnlessEmpty(change, "old_message", entry->change->old_message());
        json["changes"].push_back(std::move(change));
      }
      if (const auto* entry = grid_.since_last_version.Find(row.subject, *column)) {
        json["changes"].push_back(Change(*entry, "version"));
      }
    }
    for (const Family& family : grid_.families) {
      const History history = HistoryOf(family, row.subject);
      // A case that has always worked has nothing to tell.
      if (history.first_bad.empty() && !row.subject.is_model) continue;
      json["history"].push_back(Milestones(history));
    }
    return json;
  }

  Json Case(const Grid::Row& row) {
    Json traits = Json::array();
    for (const v1::Trait& trait : row.one->traits()) {
      const auto [index, is_new] =
          trait_indices_.try_emplace({trait.name(), trait.value()}, traits_.size());
      if (is_new) traits_.push_back(Json::array({trait.name(), trait.value()}));
      traits.push_back(index->second);
    }
    Json uses = Json::array();
    for (const auto& [model, node] : row.uses)
      uses.push_back(Json::array({model, NodeLabel(*node)}));
    return {{"id", row.one->id()},
            {"op", row.one->op()},
            {"traits", std::move(traits)},
            {"uses", std::move(uses)},
            {"notes", CaseNotes(*row.one)}};
  }

  static Json Model(const v1::Model& model) {
    return {{"name", model.name()},
            {"word", ShellWord(model.name())},
            {"unusable", model.unusable()},
            {"notes", ModelNotes(model)}};
  }

  Json Change(const ChangeIndex::Entry& entry, const char* against) const {
    Json json = {{"column", column_indices_.at(entry.change->new_toolchain())},
                 {"kind", entry.Word()},
                 {"against", against},
                 {"old", WordFor(entry.change->old_verdict())},
                 {"old_toolchain", entry.change->old_toolchain()}};
    SetUnlessEmpty(json, "caveat", entry.change->caveat());
    if (entry.change->has_slowdown()) json["slower"] = DescribeSlowdown(entry.change->slowdown());
    return json;
  }

  Json Milestones(const History& history) const {
    Json json = Json::object();
    for (const auto& [name, toolchain] : {std::pair("first_bad", &history.first_bad),
                                          std::pair("first_fixed", &history.first_fixed),
                                          std::pair("newest_working", &history.newest_working)}) {
      if (!toolchain->empty()) json[name] = column_indices_.at(*toolchain);
    }
    return json;
  }

  const Grid& grid_;
  PageResults results_;
  std::map<std::string, size_t> column_indices_;
  std::map<std::string, size_t> case_indices_;
  std::map<std::string, size_t> model_indices_;
  std::map<std::pair<std::string_view, std::string_view>, size_t> trait_indices_;
  Json traits_ = Json::array();
};

}  // namespace

Json PageData(const Grid& grid, std::string_view server, const LogSource& logs) {
  if (!grid.report.run().has_survey()) return PageWriter(grid, logs).Write(server);
  const v1::Report of_models = WithoutSurvey(grid.report);
  const Grid models_grid(of_models);
  Json data = PageWriter(models_grid, logs).Write(server);
  // Advice is for those who ship the models, and weighs every case, as in the other formats.
  data["advice"] = of_models.plan().models().empty() ? Json::array() : AdviceJson(grid.report);
  AddSurveyData(grid, data);
  return data;
}

}  // namespace opgrid
