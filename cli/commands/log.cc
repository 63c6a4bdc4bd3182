#include "cli/commands/log.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <ranges>

#include "cli/commands/subject.h"
#include "cli/farm/farm_link.h"
#include "cli/farm/run_client.h"
#include "report/summary/search_remarks.h"
#include "report/summary/versions.h"
#include "shared/base/text.h"
#include "shared/results/verdict.h"
#include "shared/rpc/blob_client.h"
#include "shared/terminal/terminal.h"

namespace opgrid {
namespace {

void PrintLines(std::string_view text) {
  for (const std::string_view line : absl::StrSplit(text, '\n', absl::SkipEmpty())) {
    Print(Printable(line) + "\n");
  }
}

Expected<> PrintResult(const std::string& title, const v1::Result& result,
                       const Connection& coordinator, const std::stop_token& stop) {
  Print(std::format("\n== {}: {}\n", title, WordFor(result.verdict())));
  PrintLines(result.message());
  for (const auto& [label, text] : DescribeSearches(result, true)) {
    PrintLines(std::format("{}: {}", label, text));
  }
  if (result.has_simulator()) {
    Print(std::format("-- but in its simulator: {}\n", WordFor(result.simulator().verdict())));
    PrintLines(result.simulator().message());
  }
  if (!result.log().empty()) {
    Print("-- log\n");
    PrintLines(TRY(DownloadBytes(coordinator, result.log(), stop)));
  }
  if (!result.has_as_written()) return {};
  return PrintResult(title + ", as written", result.as_written(), coordinator, stop);
}

}  // namespace

Expected<ExitStatus> Log(const LogOptions& options, const std::stop_token& stop) {
  const FarmLink farm = TRY(LinkToFarm(options.server, stop));
  const v1::Report report = TRY(GetReport(farm.coordinator, options.run));
  const auto toolchains = std::views::transform(report.columns(), &v1::Column::toolchain);
  if (!options.toolchain.empty() && !std::ranges::contains(toolchains, options.toolchain)) {
    return NotFound("the run has no toolchain '{}'; it has {}", options.toolchain,
                    Join(toolchains));
  }

  const v1::Case* const one = TRY(FindCase(report.plan(), options.subject));
  const std::string& key = one == nullptr ? options.subject : one->id();
  PrintLines(one == nullptr ? key : std::format("{}, case {}", one->op(), key));
  if (one != nullptr) {
    for (const v1::Trait& trait : one->traits()) {
      PrintLines(std::format("  {}: {}", trait.name(), trait.value()));
    }
  }
  PrintLines(RenderHistory(report, {.key = key, .is_model = one == nullptr}));
  for (const v1::Column& column : report.columns()) {
    const auto& cells = one == nullptr ? column.models() : column.cases();
    const bool is_wanted = options.toolchain.empty() || options.toolchain == column.toolchain();
    if (is_wanted && cells.contains(key)) {
      TRY(PrintResult(column.toolchain(), cells.at(key), farm.coordinator, stop));
    }
  }
  return ExitStatus::kClean;
}

}  // namespace opgrid
