#include "report/json/result_json.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <functional>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include "report/json/cost_json.h"
#include "report/json/json_fields.h"
#include "shared/results/verdict.h"
#include "shared/tensors/layout.h"

namespace opgrid {
namespace {

using Json = nlohmann::ordered_json;

constexpr size_t kMostWorstElements = 5;

/// Null for a stage that was never reached, or evidence that was never gained.
Json WordOrNull(auto value) {
  const std::string word = WordFor(value);
  return word.empty() ? Json() : Json(word);
}

Json FiguresJson(const v1::ErrorFigures& figures) {
  return {{"largest_error", NumberJson(figures.largest_error())},
          {"cosine_similarity", NumberJson(figures.cosine_similarity())},
          {"elements", figures.elements()},
          {"elements_outside_tolerance", figures.elements_outside_tolerance()}};
}

Json ProfileJson(const v1::ErrorProfile& profile) {
  std::vector<v1::ErrorStretch> stretches(std::from_range, profile.stretches());
  // Where only the error's norm is too large, no single element is wrong.
  const auto is_right = [](const v1::ErrorStretch& stretch) { return stretch.wrong() == 0; };
  if (!std::ranges::all_of(stretches, is_right)) std::erase_if(stretches, is_right);
  std::ranges::stable_sort(stretches, std::greater(), &v1::ErrorStretch::error);

  Json worst = Json::array();
  for (const v1::ErrorStretch& stretch : stretches | std::views::take(kMostWorstElements)) {
    worst.push_back({{"index", IndexOfElement(stretch.element(), profile.expected_shape())},
                     {"expected", NumberJson(stretch.expected())},
                     {"actual", NumberJson(stretch.actual())},
                     {"allowed", NumberJson(stretch.allowed())}});
  }
  return {{"output", profile.output()},
          {"expected_shape", ListJson(profile.expected_shape())},
          {"actual_shape", ListJson(profile.actual_shape())},
          {"worst", std::move(worst)}};
}

Json WrongPartJson(const v1::WrongPart& part) {
  return {{"output", part.output()},
          {"begin", ListJson(part.begin())},
          {"end", ListJson(part.end())},
          {"damage", WordOrNull(part.damage())},
          {"error", NumberJson(part.error())}};
}

Json CulpritJson(const v1::Culprit& culprit, const ResultEditor& edit) {
  Json json = {{"ops", ListJson(culprit.ops())},
               {"nodes", ListJson(culprit.nodes())},
               {"paths", ListJson(culprit.paths())},
               {"minimal", culprit.minimal()},
               {"needs_dynamic_shapes", culprit.needs_dynamic_shapes()},
               {"needs_folded_nodes", culprit.needs_folded_nodes()}};
  if (culprit.has_result()) json["result"] = ResultJson(culprit.result(), edit);
  return json;
}

Json TraceJson(const v1::ErrorTrace& trace) {
  Json json = {{"nodes", Json::array()},
               {"suspects", ListJson(trace.suspects())},
               {"ranges", Json::array()}};
  for (const v1::NodeError& node : trace.nodes()) {
    json["nodes"].push_back({{"name", node.name()},
                             {"op", node.op()},
                             {"own", NumberJson(node.own())},
                             {"accumulated", NumberJson(node.accumulated())},
                             {"effect", node.has_effect() ? NumberJson(node.effect()) : Json()}});
  }
  for (const v1::ValueRange& range : trace.ranges()) {
    json["ranges"].push_back({{"label", range.label()},
                              {"low", NumberJson(range.low())},
                              {"high", NumberJson(range.high())}});
  }
  return json;
}

Json EdgeSearchJson(const v1::EdgeSearch& search) {
  Json json = {{"edges", Json::array()}, {"tried", search.tried()}};
  for (const v1::Edge& edge : search.edges()) {
    json["edges"].push_back({{"trait", edge.trait()},
                             {"works", edge.works()},
                             {"fails", edge.fails()},
                             {"summary", edge.summary()},
                             {"fallback", edge.fallback()}});
  }
  SetUnlessEmpty(json, "cut_short", search.cut_short());
  return json;
}

}  // namespace

Json ResultJson(const v1::Result& result, const ResultEditor& edit) {
  Json json = {{"verdict", WordFor(result.verdict())},
               {"stage", WordOrNull(result.stage())},
               {"evidence", WordOrNull(result.evidence())},
               {"via", WordOrNull(result.via())},
               {"checked", WordFor(CheckedOf(result))},
               {"message", result.message()},
               {"cached", result.cached()},
               {"flaky", result.flaky()},
               {"seconds", result.seconds()}};
  if (result.packed()) json["packed"] = true;
  if (result.transient()) json["transient"] = true;
  if (result.only_alone()) json["only_alone"] = true;
  SetUnlessEmpty(json, "due_to", WordFor(result.due_to()));
  SetUnlessEmpty(json, "twin", result.twin().node());
  if (!result.warnings().empty()) json["warnings"] = ListJson(result.warnings());
  if (result.has_wrong_part()) json["wrong_part"] = WrongPartJson(result.wrong_part());
  if (const v1::SampleSummary& samples = result.samples(); samples.judged() > 0) {
    json["samples"] = {{"calibrated", samples.calibrated()},
                       {"judged", samples.judged()},
                       {"wrong", samples.wrong()},
                       {"worst", samples.worst()}};
  }
  if (result.has_trace()) json["trace"] = TraceJson(result.trace());
  SetUnlessEmpty(json, "board", result.board());
  if (result.has_figures()) json["figures"] = FiguresJson(result.figures());
  if (result.has_profile()) json["profile"] = ProfileJson(result.profile());
  WriteCosts(result, json);
  SetUnlessEmpty(json, "second_opinion", WordFor(result.second_opinion()));
  SetUnlessEmpty(json, "log", result.log());
  if (result.has_culprit()) json["culprit"] = CulpritJson(result.culprit(), edit);
  SetUnlessEmpty(json, "same_as_case", result.same_as_case());
  SetUnlessEmpty(json, "reduction_note", result.reduction_note());
  if (result.has_edge_search()) json["edge_search"] = EdgeSearchJson(result.edge_search());
  if (result.has_as_written()) json["as_written"] = ResultJson(result.as_written(), edit);
  if (result.has_converted()) json["converted"] = ResultJson(result.converted(), edit);
  if (result.has_simulator()) json["simulator"] = ResultJson(result.simulator(), edit);
  if (edit) edit(result, json);
  return json;
}

Json NumberJson(double number) {
  if (std::isfinite(number)) return number;
  if (std::isnan(number)) return "NaN";
  return number > 0 ? "Infinity" : "-Infinity";
}

}  // namespace opgrid
