#include "report/json/comparison_json.h"

#include <nlohmann/json.hpp>

#include <string>
#include <vector>

#include "report/json/json_fields.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

nlohmann::ordered_json TextOrNull(const std::string& text) {
  return text.empty() ? nlohmann::ordered_json() : nlohmann::ordered_json(text);
}

nlohmann::ordered_json ChangesJson(
    const google::protobuf::RepeatedPtrField<v1::CellChange>& changes) {
  auto list = nlohmann::ordered_json::array();
  for (const v1::CellChange& change : changes) {
    nlohmann::ordered_json& entry = list.emplace_back();
    if (change.has_model()) {
      entry["model"] = change.model();
    } else {
      entry["case"] = change.case_id();
      entry["op"] = change.op();
    }
    entry["old"] = TextOrNull(WordFor(change.old_verdict()));
    entry["new"] = TextOrNull(WordFor(change.new_verdict()));
    entry["old_toolchain"] = TextOrNull(change.old_toolchain());
    entry["new_toolchain"] = change.new_toolchain();
    SetUnlessEmpty(entry, "caveat", change.caveat());
    if (change.rejudged()) entry["rejudged"] = true;
    if (const v1::Slowdown& slowdown = change.slowdown(); change.has_slowdown()) {
      entry["slower"] = {{"measure", slowdown.measure()},
                         {"old", slowdown.old_value()},
                         {"new", slowdown.new_value()}};
    }
  }
  return list;
}

}  // namespace

nlohmann::ordered_json ComparisonJson(const v1::Comparison& comparison) {
  auto pairings = nlohmann::ordered_json::array();
  for (const v1::Pairing& pairing : comparison.pairings()) {
    pairings.push_back({{"old_toolchain", TextOrNull(pairing.old_toolchain())},
                        {"new_toolchain", pairing.new_toolchain()}});
  }
  auto grown = nlohmann::ordered_json::array();
  for (const v1::ErrorGrowth& growth : comparison.grown()) {
    grown.push_back({{"model", growth.model()},
                     {"old_error", growth.old_error()},
                     {"new_error", growth.new_error()},
                     {"old_toolchain", growth.old_toolchain()},
                     {"new_toolchain", growth.new_toolchain()}});
  }
  nlohmann::ordered_json json = {{"baseline", TextOrNull(comparison.baseline())},
                                 {"pairings", pairings},
                                 {"regressions", ChangesJson(comparison.regressions())},
                                 {"fixes", ChangesJson(comparison.fixes())},
                                 {"changed", ChangesJson(comparison.changed())},
                                 {"unjudged", ChangesJson(comparison.unjudged())},
                                 {"grown", grown},
                                 {"missing_models", ListJson(comparison.missing_models())},
                                 {"notes", ListJson(comparison.notes())}};
  for (const v1::NewLimit& limit : comparison.new_limits()) {
    json["new_limits"].push_back({{"op", limit.op()},
                                  {"text", limit.text()},
                                  {"old_toolchain", TextOrNull(limit.old_toolchain())},
                                  {"new_toolchain", limit.new_toolchain()}});
  }
  if (comparison.max_slowdown() > 0) {
    json["max_slowdown"] = comparison.max_slowdown();
    json["times_compared"] = comparison.times_compared();
  }
  return json;
}

}  // namespace opgrid
