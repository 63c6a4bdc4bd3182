#include <nlohmann/json.hpp>

#include <ranges>

#include "cli/fix/fix_report.h"
#include "report/json/json_fields.h"
#include "report/json/result_json.h"
#include "shared/base/text.h"
#include "shared/results/verdict.h"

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

}  // namespace

std::string RenderFixJson(const FixOutcome& outcome) {
  const v1::Fix& fix = outcome.fix;
  const auto result_json = [](const v1::Result& result) { return ResultJson(result); };
  const Json json = {
      {"format", 1},
      {"run", outcome.report.run().id()},
      {"model", fix.model()},
      {"toolchain", fix.toolchain()},
      {"state", WordFor(fix.state())},
      {"reason", fix.reason()},
      {"output", outcome.written.empty() ? Json() : Json(ValidUtf8(outcome.written.string()))},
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
