#include "cli/report/json_report.h"

#include <google/protobuf/util/time_util.h>
#include <nlohmann/json.hpp>

#include "cli/manifest.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

using Json = nlohmann::ordered_json;

/// Null for a stage that was never reached, or evidence that was never gained.
Json WordOrNull(auto value) {
  const std::string word = WordFor(value);
  return word.empty() ? Json() : Json(word);
}

Json ToJson(const v1::Result& result) {
  Json json = {{"verdict", WordFor(result.verdict())},
               {"stage", WordOrNull(result.stage())},
               {"evidence", WordOrNull(result.evidence())},
               {"via", WordOrNull(result.via())},
               {"message", result.message()},
               {"cached", result.cached()},
               {"flaky", result.flaky()},
               {"seconds", result.seconds()}};
  if (result.has_figures()) {
    const v1::ErrorFigures& figures = result.figures();
    json["figures"] = {{"largest_error", figures.largest_error()},
                       {"cosine_similarity", figures.cosine_similarity()},
                       {"elements", figures.elements()},
                       {"elements_outside_tolerance", figures.elements_outside_tolerance()}};
  }
  for (const v1::NodeOnCpu& node : result.on_cpu()) {
    json["on_cpu"].push_back({{"node", node.node()}, {"op", node.op()}, {"reason", node.reason()}});
  }
  if (result.second_opinion() != v1::SECOND_OPINION_UNSPECIFIED) {
    json["second_opinion"] = WordFor(result.second_opinion());
  }
  if (!result.log().empty()) json["log"] = result.log();
  if (result.has_as_written()) json["as_written"] = ToJson(result.as_written());
  return json;
}

void AddResults(Json& entries, const char* key, const v1::Report& report,
                const google::protobuf::Map<std::string, v1::Result>& (v1::Column::*cells)()
                    const) {
  for (Json& entry : entries) {
    const std::string name = entry.at(key);
    Json& results = entry["results"] = Json::object();
    for (const v1::Column& column : report.columns()) {
      const auto cell = (column.*cells)().find(name);
      if (cell != (column.*cells)().end()) results[column.toolchain()] = ToJson(cell->second);
    }
  }
}

}  // namespace

std::string RenderJson(const v1::Report& report) {
  const v1::Run& run = report.run();
  Json manifest = ManifestJson(report.plan());
  AddResults(manifest["cases"], "id", report, &v1::Column::cases);
  AddResults(manifest["models"], "name", report, &v1::Column::models);

  Json json = {{"format", manifest["format"]},
               {"run", run.id()},
               {"state", WordFor(run.state())},
               {"submitted", google::protobuf::util::TimeUtil::ToString(run.submitted())},
               {"toolchains", Json::array()}};
  if (!run.failure().empty()) json["failure"] = run.failure();
  for (const v1::ToolchainProgress& toolchain : run.toolchains()) {
    json["toolchains"].push_back(
        {{"id", toolchain.toolchain()}, {"fingerprint", toolchain.fingerprint()}});
  }
  json.update(manifest);
  return json.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace opgrid
