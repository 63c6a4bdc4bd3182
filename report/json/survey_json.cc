#include "report/json/survey_json.h"

#include <nlohmann/json.hpp>

#include "report/analysis/support.h"
#include "report/json/json_fields.h"
#include "report/json/lenient_fields.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

using Json = nlohmann::ordered_json;

Json LimitJson(const v1::Limit& limit) {
  Json json = {
      {"verdict", WordFor(limit.verdict())}, {"text", limit.text()}, {"when", Json::object()}};
  for (const v1::Condition& condition : limit.when())
    json["when"][condition.name()] = ListJson(condition.values());
  json["cases"] = ListJson(limit.cases());
  SetUnlessEmpty(json, "other_side", limit.other_side());
  json["message"] = limit.message();
  if (limit.cause() > 0) json["cause"] = limit.cause();
  SetUnlessEmpty(json, "cure", WordFor(limit.cure()));
  json["rewrites"] = ListJson(limit.rewrites());
  return json;
}

Json TotalsJson(const v1::Column& column) {
  const SupportTotals totals(column);
  Json json;
  for (int state = 1; state <= v1::OperatorSupport::State_MAX; ++state) {
    const auto typed = static_cast<v1::OperatorSupport::State>(state);
    json["operators"][WordFor(typed)] = totals.Operators(typed);
  }
  json["unchecked"] = totals.unchecked;
  for (const v1::Verdict verdict :
       {v1::VERDICT_MISMATCH, v1::VERDICT_CRASH, v1::VERDICT_TIMEOUT, v1::VERDICT_UNSUPPORTED})
    json["causes"][WordFor(verdict)] = totals.Causes(verdict);
  return json;
}

void ReadTexts(const nlohmann::json& list, google::protobuf::RepeatedPtrField<std::string>& texts) {
  for (const nlohmann::json& item : list) {
    if (item.is_string()) texts.Add(item.get<std::string>());
  }
}

}  // namespace

Json OriginJson(const v1::SurveyOrigin& origin) {
  Json json = {{"choices", Json::object()}};
  for (const v1::Choice& choice : origin.choices()) json["choices"][choice.name()] = choice.value();
  if (origin.is_pattern()) json["pattern"] = true;
  SetUnlessEmpty(json, "node_test", origin.node_test());
  return json;
}

Json SurveyJson(const v1::Report& report) {
  const v1::SurveyRequest& request = report.run().survey();
  const SurveyExtent extent(report.plan());
  Json json = {{"depth", request.depth() == v1::SurveyRequest::DEPTH_FULL ? "full" : "quick"},
               {"ops", ListJson(request.ops())},
               {"fix", request.fix()},
               {"operators", extent.operators},
               {"patterns", extent.patterns},
               {"left_out", Json::object()},
               {"totals", Json::object()}};
  for (const v1::Trait& op : report.plan().left_out()) json["left_out"][op.name()] = op.value();
  for (const v1::Column& column : report.columns())
    json["totals"][column.toolchain()] = TotalsJson(column);
  return json;
}

Json SupportJson(const v1::Report& report) {
  Json json = Json::object();
  for (const v1::Column& column : report.columns()) {
    Json& by_operator = json[column.toolchain()] = Json::object();
    for (const v1::OperatorSupport& support : column.support()) {
      by_operator[support.op()] = {
          {"state", WordFor(support.state())},
          {"pattern", support.is_pattern()},
          {"cases", support.cases()},
          {"passed", support.passed()},
          {"on_cpu", support.on_cpu()},
          {"failed", support.failed()},
          {"unchecked", support.unchecked()},
          {"probes", support.probes()},
          {"limits", ListJson(std::views::transform(support.limits(), LimitJson))}};
    }
  }
  return json;
}

v1::SurveyOrigin ReadOrigin(const nlohmann::json& origin) {
  v1::SurveyOrigin read;
  const nlohmann::json& choices = Field(origin, "choices");
  for (const auto& [name, value] : choices.items()) {
    v1::Choice& choice = *read.add_choices();
    choice.set_name(name);
    choice.set_value(TextOf(choices, name.c_str()));
  }
  read.set_is_pattern(Field(origin, "pattern") == true);
  read.set_node_test(TextOf(origin, "node_test"));
  return read;
}

void ReadSupport(const nlohmann::json& by_operator, v1::Column& column) {
  for (const auto& [op, entry] : by_operator.items()) {
    v1::OperatorSupport& support = *column.add_support();
    support.set_op(op);
    support.set_passed(CountOf(entry, "passed"));
    support.set_on_cpu(CountOf(entry, "on_cpu"));
    support.set_failed(CountOf(entry, "failed"));
    support.set_probes(CountOf(entry, "probes"));
    for (const nlohmann::json& written : Field(entry, "limits")) {
      v1::Limit& limit = *support.add_limits();
      limit.set_text(TextOf(written, "text"));
      limit.set_verdict(FromWord<v1::Verdict>(TextOf(written, "verdict")).value_or(v1::Verdict()));
      for (const auto& [name, values] : Field(written, "when").items())
        limit.add_when()->set_name(name);
      limit.set_cure(
          FromWord<v1::Limit::Cure>(TextOf(written, "cure")).value_or(v1::Limit::Cure()));
      ReadTexts(Field(written, "cases"), *limit.mutable_cases());
      ReadTexts(Field(written, "rewrites"), *limit.mutable_rewrites());
    }
  }
}

}  // namespace opgrid
