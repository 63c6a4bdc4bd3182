#include "cli/repro/readme.h"

#include <absl/strings/str_split.h>

#include <optional>

#include "shared/base/text.h"
#include "shared/results/verdict.h"
#include "shared/tensors/element_type.h"
#include "shared/tensors/layout.h"

namespace opgrid {
namespace {

/// An indented block, where no name or message can be markup.
std::string Verbatim(std::string_view text) {
  std::string block;
  for (const std::string_view line : absl::StrSplit(text, '\n', absl::SkipWhitespace())) {
    block += std::format("    {}\n", Printable(line));
  }
  return block + "\n";
}

std::string_view Headline(const v1::Result& result) {
  switch (result.verdict()) {
    case v1::VERDICT_MISMATCH:
      return "computes wrong outputs";
    case v1::VERDICT_CRASH:
      return "crashes";
    case v1::VERDICT_TIMEOUT:
      return "does not finish";
    case v1::VERDICT_FALLBACK:
      return "falls back to the CPU";
    default:
      return "refuses the model";
  }
}

std::string ListValues(std::string_view kind, const auto& values) {
  std::string lines;
  for (int index = 0; const auto& named : values) {
    const v1::Tensor& tensor = named.value().tensor();
    lines += std::format("{} {}: {}", kind, index++, Printable(named.name()));
    if (named.value().has_tensor()) {
      lines += std::format(", {} {}", ElementTypeName(tensor.element_type()),
                           FormatShape(tensor.shape()));
    }
    lines += '\n';
  }
  return lines;
}

std::string ModelSection(const ReproTrial& shown, const v1::Trial& trial, bool scrubbed) {
  std::string facts = shown.description + "\n";
  for (const v1::Trait& trait : shown.traits) {
    facts += std::format("{}: {}\n", Printable(trait.name()), Printable(trait.value()));
  }
  std::string text = "## The model\n\n" + Verbatim(facts + ListValues("input", trial.inputs()) +
                                                   ListValues("output", trial.outputs()));
  if (scrubbed) {
    text +=
        "Its weights, inputs and names are made up. The fault was confirmed on these very "
        "files.\n\n";
  }
  std::string edges;
  for (const v1::Edge& edge : shown.result.edge_search().edges()) edges += edge.summary() + "\n";
  return edges.empty() ? text : text + "Close to it:\n\n" + Verbatim(edges);
}

std::string ScriptSection(const v1::Result& result, const Driver& driver) {
  std::string text = "## To reproduce it\n\n";
  if (!result.board().empty()) {
    text += "The fault was seen on a board: run `model.onnx` there on the inputs.\n\n";
  }
  if (driver.command.empty()) return text;
  if (!driver.short_script.empty()) {
    text +=
        "`short.py` shows it in a few calls of the toolchain's own API:\n\n    python short.py\n\n";
  }
  text += std::format(
      "With a Python (3.8 or later) that has the toolchain:\n\n    python repro.py\n\n"
      "It exits with 1 while the fault is there, 0 once it is gone, and 2 if it cannot tell. It\n"
      "takes whichever version is installed, and runs this{}:\n\n{}",
      result.board().empty() ? "" : ", which is only the step on the host",
      Verbatim(Join(driver.command, " ")));
  if (driver.withheld.empty()) return text;
  return text + "These variables were set too:\n\n" + Verbatim(Join(driver.withheld));
}

std::string VersionsSection(const Toolchain& toolchain) {
  std::string versions = std::format("toolchain: {}\n", toolchain.id().Text());
  if (const std::optional<Packages>& packages = toolchain.recipe().install) {
    for (const auto& [source, list] : {std::pair{"conda-forge", &packages->conda},
                                       {"pip", &packages->pip},
                                       {"pip --no-deps", &packages->pip_no_deps},
                                       {"then removed", &packages->remove}}) {
      if (!list->empty()) versions += std::format("{}: {}\n", source, Join(*list, " "));
    }
  }
  return "## Versions\n\n" + Verbatim(versions + "found by: opgrid " OPGRID_VERSION "\n");
}

std::string FilesSection(const v1::Result& result) {
  std::string text =
      "## Files\n\n| File | Holds |\n|---|---|\n| `model.onnx` | The model |\n"
      "| `test_data_set_0/input_N.pb` | Its inputs, in ONNX's test layout |\n"
      "| `test_data_set_0/output_N.pb` | The expected outputs, from ONNX Runtime, one node at a "
      "time "
      "and with optimisation off |\n";
  if (!result.outputs().empty()) {
    text += "| `test_data_set_0/actual_N.pb` | What the toolchain gave, where that was wrong |\n";
  }
  return text + "| `log.txt` | What the toolchain printed |\n";
}

}  // namespace

std::string Readme(const ReproTrial& shown, const v1::Trial& trial, const Toolchain& toolchain,
                   const Driver& driver, bool scrubbed) {
  const v1::Result& result = shown.result;
  std::string text = std::format("# `{}` {}\n\n", toolchain.id().Text(), Headline(result));
  text += Verbatim(std::format("{} at the {} stage\n{}", WordFor(result.verdict()),
                               WordFor(result.stage()), result.message()));
  if (result.flaky()) text += "It does not fail every time.\n\n";
  if (result.second_opinion() == v1::SECOND_OPINION_CONFIRMED) {
    text += "ONNX's own reference implementation disagrees with the toolchain too.\n\n";
  }
  return text + ModelSection(shown, trial, scrubbed) + ScriptSection(result, driver) +
         VersionsSection(toolchain) + FilesSection(result);
}

}  // namespace opgrid
