#include "cli/commands/runs.h"

#include <absl/time/time.h>
#include <google/protobuf/util/time_util.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

#include <ranges>

#include "cli/farm/await_run.h"
#include "cli/farm/farm_link.h"
#include "cli/farm/run_client.h"
#include "report/json/json_fields.h"
#include "shared/base/files.h"
#include "shared/base/text.h"
#include "shared/base/user_file.h"
#include "shared/results/verdict.h"
#include "shared/terminal/table.h"

namespace opgrid {
namespace {

std::string DescribeWork(const v1::Run& run) {
  if (!run.suite().empty()) return "suite " + run.suite();
  if (!run.has_survey()) return Join(run.models());
  return run.survey().ops().empty() ? "survey" : "survey of " + Join(run.survey().ops());
}

Table::Row ToRow(const v1::Run& run) {
  const auto once_final = [&](uint64_t count) {
    return IsFinal(run.state()) ? std::to_string(count) : "-";
  };
  return {{run.id()},
          {absl::FormatTime("%Y-%m-%d %H:%M", absl::FromUnixSeconds(run.submitted().seconds()),
                            absl::LocalTimeZone())},
          {WordFor(run.state())},
          {once_final(run.findings())},
          {run.baseline().empty() ? "-" : once_final(run.regressions())},
          {once_final(run.errors())},
          {Shorten(DescribeWork(run), 40)},
          {Join(std::views::transform(run.toolchains(), &v1::ToolchainProgress::toolchain))}};
}

nlohmann::ordered_json ListedRunJson(const v1::Run& run) {
  using Json = nlohmann::ordered_json;
  const auto once_final = [&](uint64_t count) {
    return IsFinal(run.state()) ? Json(count) : Json();
  };
  return {{"run", run.id()},
          {"submitted", google::protobuf::util::TimeUtil::ToString(run.submitted())},
          {"state", WordFor(run.state())},
          {"findings", once_final(run.findings())},
          {"regressions", run.baseline().empty() ? Json() : once_final(run.regressions())},
          {"errors", once_final(run.errors())},
          {"suite", run.suite().empty() ? Json() : Json(run.suite())},
          {"survey", run.has_survey()},
          {"models", ListJson(run.models())},
          {"toolchains",
           ListJson(std::views::transform(run.toolchains(), &v1::ToolchainProgress::toolchain))}};
}

}  // namespace

Expected<ExitStatus> Runs(const RunsOptions& options, const std::stop_token& stop) {
  TRY(WithContext("--json", CheckIsNoModelName(options.json)));
  const FarmLink farm = TRY(LinkToFarm(options.server, stop));
  const auto runs = TRY(ListRuns(farm.coordinator, options.limit));
  const auto json = [&] {
    const nlohmann::ordered_json document = {
        {"format", 1}, {"runs", ListJson(std::views::transform(runs, ListedRunJson))}};
    return document.dump(2, ' ', /*ensure_ascii=*/true) + "\n";
  };
  if (options.json == "-") {
    Print(json());
    return ExitStatus::kClean;
  }
  if (!options.json.empty()) TRY(WithContext("--json", ReplaceFile(options.json, json())));
  Table table;
  table.AddHeading(
      {"Run", "Submitted", "State", "Findings", "Regressions", "Errors", "Models", "Toolchains"});
  for (const v1::Run& run : runs) table.AddRow(ToRow(run));
  Print(table.Render(Terminal::Of(STDOUT_FILENO)));
  return ExitStatus::kClean;
}

Expected<ExitStatus> Cancel(const CancelOptions& options, const std::stop_token& stop) {
  const FarmLink farm = TRY(LinkToFarm(options.server, stop));
  const v1::Run run = TRY(GetRun(farm.coordinator, options.run));
  if (IsFinal(run.state())) {
    Say(std::format("run {} has already ended", run.id()));
    return ExitStatus::kClean;
  }
  TRY(CancelRun(farm.coordinator, run.id()));
  TRY(AwaitRun(farm.coordinator, run.id(), stop));
  return ExitStatus::kClean;
}

}  // namespace opgrid
