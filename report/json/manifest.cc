#include "report/json/manifest.h"

#include <nlohmann/json.hpp>

#include <string>
#include <unordered_map>

#include "report/json/json_fields.h"
#include "report/json/survey_json.h"
#include "shared/results/nodes.h"

namespace opgrid {
namespace {

using Json = nlohmann::ordered_json;

Json NodeJson(const v1::Node& node) {
  Json json;
  json["name"] = node.name();
  json["path"] = node.path();
  json["op"] = node.op();
  SetUnlessEmpty(json, "case", node.case_id());
  if (node.folded()) json["folded"] = true;
  SetUnlessEmpty(json, "skipped", node.skipped());
  SetUnlessEmpty(json, "group", node.group_case_id());
  return json;
}

Json ModelJson(const v1::Model& model) {
  Json json;
  json["name"] = model.name();
  SetUnlessEmpty(json, "unusable", model.unusable());
  SetUnlessEmpty(json, "defect", model.defect());
  SetUnlessEmpty(json, "second_opinion_fault", model.second_opinion_fault());
  if (!model.generated_inputs().empty())
    json["generated_inputs"] = ListJson(model.generated_inputs());
  json["notes"] = ListJson(model.notes());
  Json& nodes = json["nodes"] = Json::array();
  for (const v1::Node& node : model.nodes()) nodes.push_back(NodeJson(node));
  return json;
}

Json CaseJson(const v1::Case& found, Json uses) {
  Json json;
  json["id"] = found.id();
  json["op"] = found.op();
  json["data"] = found.data();
  Json& traits = json["traits"] = Json::object();
  for (const v1::Trait& trait : found.traits()) traits[trait.name()] = trait.value();
  SetUnlessEmpty(json, "weak", found.weak());
  if (found.shape_only()) json["shape_only"] = true;
  SetUnlessEmpty(json, "no_reference", found.no_reference());
  SetUnlessEmpty(json, "second_opinion_fault", found.second_opinion_fault());
  if (found.has_survey()) json["survey"] = OriginJson(found.survey());
  json["uses"] = std::move(uses);
  return json;
}

}  // namespace

Json ManifestJson(const v1::Plan& plan) {
  std::unordered_map<std::string, Json::array_t> uses;
  Json models = Json::array();
  for (const v1::Model& model : plan.models()) {
    models.push_back(ModelJson(model));
    for (const v1::Node& node : model.nodes()) {
      for (const std::string& id : CaseIdsOf(node)) {
        Json& use = uses[id].emplace_back();
        use["model"] = model.name();
        use["node"] = node.name();
        use["path"] = node.path();
      }
    }
  }
  Json cases = Json::array();
  for (const v1::Case& found : plan.cases()) {
    cases.push_back(CaseJson(found, std::move(uses[found.id()])));
  }
  return {{"format", 1}, {"cases", std::move(cases)}, {"models", std::move(models)}};
}

}  // namespace opgrid
