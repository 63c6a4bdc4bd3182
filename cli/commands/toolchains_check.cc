#include "cli/commands/toolchains_check.h"

#include <unistd.h>

#include "cli/commands/control_models.h"
#include "report/analysis/outcome.h"
#include "report/summary/matrix_table.h"
#include "shared/base/files.h"
#include "shared/base/text.h"
#include "shared/results/verdict.h"
#include "shared/terminal/table.h"
#include "shared/toolchains/catalog.h"

namespace opgrid {
namespace {

constexpr auto kControlsFile = "controls.onnx";
constexpr auto kWholeControlFile = "whole.onnx";

/// Prints the controls' results, and leaves no others in the report.
void PrintControls(v1::Report& report) {
  const v1::Column all = std::exchange(*report.mutable_columns(0), {});
  v1::Column& controls = *report.mutable_columns(0);
  controls.set_toolchain(all.toolchain());
  Table table;
  table.AddHeading({"Control", "Case", "Verdict", "Evidence", "Message"});
  const auto add = [&](const std::string& name, const std::string& id, const auto& results) {
    const auto found = results.find(id);
    if (found == results.end()) return;
    // A control that is refused alone is a fault of the recipe, whatever its model does.
    const bool is_excused = found->second.only_alone() && found->second.has_as_written() &&
                            !Works(found->second.verdict());
    const v1::Result& result = (*controls.mutable_cases())[id] =
        is_excused ? found->second.as_written() : found->second;
    const std::string via = result.via() > v1::VIA_ALONE ? ", " + WordFor(result.via()) : "";
    table.AddRow({{name},
                  {id},
                  {WordFor(result.verdict()), ToneOf(result.verdict())},
                  {WordFor(result.evidence()) + via},
                  {result.verdict() == v1::VERDICT_PASS ? "" : result.message()}});
  };
  for (const v1::Model& model : report.plan().models()) {
    if (model.name() != kControlsFile) continue;
    for (const v1::Node& node : model.nodes()) add(node.name(), node.case_id(), all.cases());
  }
  add("names, open batch", kWholeControlFile, all.models());
  Print(table.Render(Terminal::Of(STDOUT_FILENO)));
}

}  // namespace

Expected<ExitStatus> CheckToolchain(const SubmitOptions& options, const std::stop_token& stop) {
  const Toolchain toolchain = TRY(ResolveToolchain(options.toolchains.toolchains.front()));
  const ScratchFolder scratch = TRY(ScratchFolder::CreateTemporary());
  SubmitOptions check = options;
  check.models = {scratch.path() / kControlsFile, scratch.path() / kWholeControlFile};
  check.no_cache = true;
  check.no_reduce = true;
  check.no_pack = true;
  TRY(WriteFile(check.models[0], MakeControls()));
  TRY(WriteFile(check.models[1], MakeWholeControl(toolchain.Abilities())));

  v1::Report report = TRY(RunLocally(check, scratch.path(), stop)).report;
  if (!report.columns().empty()) PrintControls(report);
  for (const std::string& gap : ListGaps(report)) Say(gap);
  if (CountCells(report, IsFinding) > 0) {
    Say(std::format("'opgrid log {} CASE' prints what the tool wrote", report.run().id()));
  }
  return StatusOf(report);
}

}  // namespace opgrid
