#include <nlohmann/json.hpp>

#include <ranges>

#include "cli/fix/fix_report.h"
#include "report/json/json_fields.h"
#include "report/json/result_json.h"
#include "shared/base/text.h"
#include "shared/results/verdict.h"
#include "shared/toolchains/tunable.h"

namespace opgrid {
namespace {

using Json = nlohmann::ordered_json;

Json ChangeJson(const v1::Change& change) {
  return {{"rewrite", change.rewrite()},
          {"description", change.description()},
          {"ops", ListJson(change.ops())},
          {"nodes", ListJson(change.nodes())},
          {"limits", ListJson(change.narrowings())},
          {"cause", ResultJson(change.cause())}};
}

Json RemainderJson(const v1::Remainder& remainder) {
  return {{"ops", ListJson(remainder.ops())},
          {"nodes", ListJson(remainder.nodes())},
          {"result", ResultJson(remainder.result())},
          {"tried", ListJson(remainder.attempts())}};
}

Json PartJson(const v1::BundlePart& part) {
  return {{"compiled", part.compiled()},
          {"nodes", part.nodes()},
          {"options", Json::parse(ToolOptionsJson(part.options()))},
          {"result", part.compiled() ? ResultJson(part.result()) : Json()},
          {"on_board", part.has_on_board() ? ResultJson(part.on_board()) : Json()}};
}

Json BundleJson(const FixOutcome& outcome) {
  const v1::Bundle& bundle = outcome.fix.bundle();
  return {{"folder", outcome.bundle.empty() ? Json() : Json(ValidUtf8(outcome.bundle.string()))},
          {"accelerated_share", bundle.accelerated_share()},
          {"parts", ListJson(bundle.parts() | std::views::transform(PartJson))},
          {"changes", ListJson(bundle.changes() | std::views::transform(ChangeJson))},
          {"limits", ListJson(bundle.narrowings())},
          {"result", outcome.bundle_result ? ResultJson(*outcome.bundle_result) : Json()}};
}

}  // namespace

std::string RenderFixJson(const FixOutcome& outcome) {
  const v1::Fix& fix = outcome.fix;
  const auto result_json = [](const v1::Result& result) { return ResultJson(result); };
  const bool is_good =
      outcome.state == v1::FIX_STATE_FIXED || outcome.state == v1::FIX_STATE_NOT_NEEDED;
  const Json json = {
      {"format", 1},
      {"run", outcome.report.run().id()},
      {"model", fix.model()},
      {"toolchain", fix.toolchain()},
      {"state", WordFor(outcome.state)},
      {"works", is_good && !IsLastUnchecked(outcome)},
      {"reason", outcome.reason},
      {"output", outcome.written.empty() ? Json() : Json(ValidUtf8(outcome.written.string()))},
      {"bundle", fix.has_bundle() ? BundleJson(outcome) : Json()},
      {"before", fix.has_before() ? ResultJson(fix.before()) : Json()},
      {"after", ListJson(fix.after() | std::views::transform(result_json))},
      {"changes", ListJson(fix.changes() | std::views::transform(ChangeJson))},
      {"remaining", ListJson(fix.remaining() | std::views::transform(RemainderJson))},
      {"jobs", fix.jobs()},
      {"out_of_budget", fix.out_of_budget()},
      {"notes", ListJson(fix.notes())}};
  return json.dump(2) + "\n";
}

}  // namespace opgrid
