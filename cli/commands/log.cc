#include "cli/commands/log.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <ranges>

#include "cli/commands/subject.h"
#include "cli/farm/farm_link.h"
#include "cli/farm/run_client.h"
#include "report/summary/remarks.h"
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

Expected<> PrintResult(const std::string& title, const v1::Result& result, bool is_model,
                       const Connection& coordinator, const std::stop_token& stop) {
  Print(std::format("\n== {}: {}\n", title, MarkedVerdict(result)));
  PrintLines(result.message());
  for (const auto& [label, text] : ListRemarks(result, is_model, true)) {
    PrintLines(std::format("{}: {}", label, text));
  }
  if (result.has_simulator()) {
    Print(std::format("-- but in its simulator: {}\n", WordFor(result.simulator().verdict())));
    PrintLines(result.simulator().message());
  }
  if (!result.log().empty()) {
    Print("-- log\n");
    const Expected<std::string> log = DownloadBytes(coordinator, result.log(), stop);
    const bool is_lost = !log && log.error().kind == Error::Kind::kNotFound;
    PrintLines(is_lost ? "The farm has lost this log. Submitting again makes a new one."
                       : TRY(log));
  }
  if (result.has_converted())
    TRY(PrintResult(title + ", converted", result.converted(), is_model, coordinator, stop));
  if (!result.has_as_written()) return {};
  return PrintResult(title + ", as written", result.as_written(), is_model, coordinator, stop);
}

Expected<> PrintCells(const v1::Report& report, const Subject& subject,
                      const std::string& toolchain, const Connection& coordinator,
                      const std::stop_token& stop) {
  PrintLines(RenderHistory(report, subject));
  for (const v1::Column& column : report.columns()) {
    const v1::Result* found = ResultOf(column, subject);
    if (found == nullptr || (!toolchain.empty() && toolchain != column.toolchain())) continue;
    v1::Result result = *found;
    result.set_message(WithOwnName(result.message(), report.plan(), subject.key));
    TRY(PrintResult(column.toolchain(), result, subject.is_model, coordinator, stop));
  }
  return {};
}

/// What became of the model comes first, as that is what a user of `fix` asks about.
Expected<> PrintFixes(const v1::Report& report, const std::string& model,
                      const Connection& coordinator, const std::stop_token& stop) {
  for (const v1::Fix& fix : report.fixes()) {
    if (fix.model() != model || fix.changes().empty() || fix.after().empty()) continue;
    const v1::Result& worst = *std::ranges::max_element(
        fix.after(), {}, [](const v1::Result& each) { return Severity(each.verdict()); });
    TRY(PrintResult(fix.toolchain() + ", with the changes of fix", worst, true, coordinator, stop));
  }
  return {};
}

bool PassesEverywhere(const v1::Case& one, const v1::Report& report) {
  return std::ranges::all_of(report.columns(), [&](const v1::Column& column) {
    return VerdictOf(column, Subject::Of(one)) == v1::VERDICT_PASS;
  });
}

}  // namespace

Expected<ExitStatus> Log(const LogOptions& options, const std::stop_token& stop) {
  const FarmLink farm = TRY(LinkToFarm(options.server, stop));
  const v1::Report report = TRY(GetReport(farm.coordinator, options.run));
  const std::string toolchain = TRY(FindToolchain(report, options.toolchain));

  const std::string name = NameOfSubject(report.plan(), options.subject);
  std::vector<const v1::Case*> cases = TRY(FindCases(report.plan(), name));
  if (cases.empty()) {
    PrintLines(name);
    TRY(PrintFixes(report, name, farm.coordinator, stop));
    TRY(PrintCells(report, {.key = name, .is_model = true}, toolchain, farm.coordinator, stop));
  }
  const auto passes = [&](const v1::Case* one) { return PassesEverywhere(*one, report); };
  if (!std::ranges::all_of(cases, passes)) std::erase_if(cases, passes);
  for (const v1::Case* one : cases) {
    if (one != cases.front()) Print("\n");
    PrintLines(std::format("{}, case {}", one->op(), one->id()));
    for (const v1::Trait& trait : one->traits())
      PrintLines(std::format("  {}: {}", trait.name(), trait.value()));
    TRY(PrintCells(report, Subject::Of(*one), toolchain, farm.coordinator, stop));
  }
  return ExitStatus::kClean;
}

}  // namespace opgrid
