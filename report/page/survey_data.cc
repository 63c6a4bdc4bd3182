#include "report/page/survey_data.h"

#include <nlohmann/json.hpp>

#include <format>
#include <map>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "report/analysis/support.h"
#include "report/formats/escaping.h"
#include "report/json/json_fields.h"
#include "report/page/publishing.h"
#include "shared/base/text.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

using Json = nlohmann::ordered_json;

constexpr size_t kLongestSurveyMessage = 1000;

/// Appends each distinct item to a list once.
class DistinctItems {
 public:
  explicit DistinctItems(Json list) : list_(std::move(list)) {}

  size_t IndexOf(Json item) {
    const auto [index, is_new] = indices_.try_emplace(
        item.dump(-1, ' ', false, Json::error_handler_t::replace), list_.size());
    if (is_new) list_.push_back(std::move(item));
    return index->second;
  }

  Json Take() { return std::move(list_); }

 private:
  Json list_;
  std::unordered_map<std::string, size_t> indices_;
};

std::string SurveyMessage(v1::Verdict verdict, std::string_view message) {
  return message.empty() ? "" : Shorten(PublicMessage(verdict, message), kLongestSurveyMessage);
}

/// Without figures and times, most cells share a few of these.
Json BriefResult(const v1::Result* result) {
  if (result == nullptr) return {{"verdict", "pending"}, {"message", ""}};
  Json json = {{"verdict", WordFor(result->verdict())},
               {"checked", WordFor(CheckedOf(*result))},
               {"message", SurveyMessage(result->verdict(), result->message())}};
  SetUnlessEmpty(json, "stage", WordFor(result->stage()));
  SetUnlessEmpty(json, "evidence", WordFor(result->evidence()));
  SetUnlessEmpty(json, "second_opinion", WordFor(result->second_opinion()));
  if (result->flaky()) json["flaky"] = true;
  if (result->has_as_written()) {
    json["via"] = WordFor(result->via());
    json["as_written"] = {{"verdict", WordFor(result->as_written().verdict())}};
  }
  return json;
}

Json SurveyTotals(const v1::Column& column) {
  if (column.support().empty()) return nullptr;
  const SupportTotals totals(column);
  return {{"figures", totals.Figures()}, {"unchecked", totals.unchecked}};
}

class SurveyWriter {
 public:
  SurveyWriter(const Grid& grid, Json& data)
      : grid_(grid), results_(std::move(data["results"])), traits_(std::move(data["traits"])) {}

  void Write(Json& data) {
    const v1::Report& report = grid_.report;
    Json survey = {{"is_full", report.run().survey().depth() == v1::SurveyRequest::DEPTH_FULL},
                   {"is_whole", report.run().survey().ops().empty()},
                   {"titles", SupportTotals::kTitles},
                   {"totals", Json::array()},
                   {"left_out", Json::array()}};
    for (const v1::Column* column : grid_.columns)
      survey["totals"].push_back(SurveyTotals(*column));
    for (const v1::Trait& op : report.plan().left_out())
      survey["left_out"].push_back(Json::array({op.name(), WithoutPlaces(op.value())}));
    survey["topics"] = Topics();
    survey["changes"] = changes_.Take();
    data["results"] = results_.Take();
    data["traits"] = traits_.Take();
    data["survey"] = std::move(survey);
  }

 private:
  Json Topics() {
    std::map<std::string_view, Json> topics;
    for (const Grid::Row& row : grid_.rows) {
      if (row.one == nullptr || !row.one->has_survey()) continue;
      Json& topic = topics[row.one->op()];
      if (topic.is_null()) {
        topic = {{"op", row.one->op()},
                 {"word", ShellWord(row.one->op())},
                 {"is_pattern", row.one->survey().is_pattern()},
                 {"support", Json::array_t(grid_.columns.size())}};
      }
      case_indices_[row.one->id()] = topic["cases"].size();
      topic["cases"].push_back(Case(row));
    }
    for (size_t column = 0; column < grid_.columns.size(); ++column) {
      for (const v1::OperatorSupport& support : grid_.columns[column]->support()) {
        if (!topics.contains(support.op())) continue;
        Json limits = Json::array();
        for (const v1::Limit& limit : support.limits()) limits.push_back(Limit(limit));
        topics.at(support.op())["support"][column] = {{"state", WordFor(support.state())},
                                                      {"limits", std::move(limits)}};
      }
    }
    Json list = Json::array();
    for (auto& [op, topic] : topics) list.push_back(std::move(topic));
    return list;
  }

  Json Case(const Grid::Row& row) {
    Json json = {{"id", row.one->id()},
                 {"origin", DescribeOrigin(row.one->survey())},
                 {"traits", Json::array()},
                 {"cells", Json::array()}};
    SetUnlessEmpty(json, "weak", WithoutPlaces(row.one->weak()));
    SetUnlessEmpty(json, "no_reference", WithoutPlaces(row.one->no_reference()));
    for (const v1::Trait& trait : row.one->traits())
      json["traits"].push_back(traits_.IndexOf(Json::array({trait.name(), trait.value()})));
    for (size_t index = 0; index < grid_.columns.size(); ++index) {
      const v1::Column& column = *grid_.columns[index];
      json["cells"].push_back(results_.IndexOf(BriefResult(ResultOf(column, row.subject))));
      if (const auto* entry = grid_.since_baseline.Find(row.subject, column))
        json["changes"].push_back(Change(*entry, index, "baseline"));
      if (const auto* entry = grid_.since_last_version.Find(row.subject, column))
        json["changes"].push_back(Change(*entry, index, "version"));
    }
    return json;
  }

  size_t Change(const ChangeIndex::Entry& entry, size_t column, std::string_view against) {
    const v1::CellChange& change = *entry.change;
    Json json = {{"column", column},
                 {"kind", entry.Word()},
                 {"against", against},
                 {"old", WordFor(change.old_verdict())},
                 {"old_toolchain", change.old_toolchain()}};
    SetUnlessEmpty(json, "caveat", change.caveat());
    // The page has no other trace of the baseline's result.
    if (against == "baseline")
      SetUnlessEmpty(json, "old_message",
                     SurveyMessage(change.old_verdict(), change.old_message()));
    return changes_.IndexOf(std::move(json));
  }

  /// Its message is that of its first case. Cases go by their places in their topic.
  Json Limit(const v1::Limit& limit) const {
    Json json = {{"verdict", WordFor(limit.verdict())},
                 {"text", WithoutPlaces(limit.text())},
                 {"cases", Json::array()}};
    for (const std::string& id : limit.cases()) {
      if (case_indices_.contains(id)) json["cases"].push_back(case_indices_.at(id));
    }
    if (case_indices_.contains(limit.other_side()))
      json["other_side"] = case_indices_.at(limit.other_side());
    if (limit.cause() > 0) json["cause"] = limit.cause();
    SetUnlessEmpty(json, "cure", DescribeCure(limit));
    return json;
  }

  const Grid& grid_;
  DistinctItems results_;
  DistinctItems traits_;
  DistinctItems changes_{Json::array()};
  std::unordered_map<std::string_view, size_t> case_indices_;
};

}  // namespace

v1::Report WithoutSurvey(const v1::Report& report) {
  v1::Report rest;
  *rest.mutable_run() = report.run();
  *rest.mutable_fixes() = report.fixes();
  *rest.mutable_plan()->mutable_models() = report.plan().models();
  std::unordered_set<std::string_view> kept;
  for (const v1::Case& one : report.plan().cases()) {
    if (one.has_survey()) continue;
    *rest.mutable_plan()->add_cases() = one;
    kept.insert(one.id());
  }
  for (const v1::Column& column : report.columns()) {
    v1::Column& part = *rest.add_columns();
    part.set_toolchain(column.toolchain());
    *part.mutable_models() = column.models();
    for (const auto& [id, result] : column.cases()) {
      if (kept.contains(id)) (*part.mutable_cases())[id] = result;
    }
  }
  if (!report.has_comparison()) return rest;
  v1::Comparison& comparison = *rest.mutable_comparison() = report.comparison();
  for (auto* changes : {comparison.mutable_regressions(), comparison.mutable_fixes(),
                        comparison.mutable_changed(), comparison.mutable_unjudged()}) {
    google::protobuf::erase_if(*changes, [&](const v1::CellChange& change) {
      return !change.has_model() && !kept.contains(change.case_id());
    });
  }
  return rest;
}

void AddSurveyData(const Grid& grid, Json& data) { SurveyWriter(grid, data).Write(data); }

}  // namespace opgrid
