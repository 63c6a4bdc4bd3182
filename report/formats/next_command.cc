#include "report/formats/next_command.h"

#include <algorithm>
#include <format>
#include <ranges>

#include "report/formats/cell_command.h"
#include "report/formats/escaping.h"
#include "shared/base/text.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

std::string OnModel(std::string_view command, const ModelAnswer& answer,
                    const std::vector<std::string>& flags, const CommandHints& hints) {
  const std::string& model = answer.model->name();
  const std::string& id = answer.column->toolchain();
  std::vector<std::string> words =
      hints.models.contains(model) ? hints.models.at(model) : std::vector{model};
  if (words.front().starts_with('-')) words.front().insert(0, "./");
  words.insert(words.end(), {"-t", hints.toolchains.contains(id) ? hints.toolchains.at(id) : id});
  words.append_range(flags);
  words.append_range(hints.flags);
  if (!hints.server.empty()) words.insert(words.end(), {"--server", hints.server});
  return std::format("opgrid {} {}", command, Join(std::views::transform(words, ShellWord), " "));
}

}  // namespace

std::string NextCommand(const ModelAnswer& answer, std::string_view run,
                        const CommandHints& hints) {
  const v1::Result& result = *answer.result;
  if (result.verdict() == v1::VERDICT_UNSPECIFIED) return "";
  if (IsFinding(result.verdict()) && result.due_to() != v1::DUE_TO_PRECISION) {
    return OnModel("fix", answer, {"-o", "fixed.onnx"}, hints);
  }
  // A cure for a loss of precision needs the samples, and a stored report does not know their
  // files.
  if (const auto given = hints.models.find(answer.model->name());
      IsFinding(result.verdict()) && given != hints.models.end() &&
      std::ranges::contains(given->second, "--samples")) {
    return OnModel("fix", answer, {"--bundle", "bundle"}, hints);
  }
  if (answer.kind == ModelAnswer::Kind::kYes && result.warnings().empty()) {
    if (result.verdict() == v1::VERDICT_PASS) return "";
    return OnModel("fix", answer, {"-o", "fixed.onnx", "--no-fallback"}, hints);
  }
  const auto& generated = answer.model->generated_inputs();
  if (result.verdict() == v1::VERDICT_INCONCLUSIVE && result.has_wrong_part() &&
      !generated.empty()) {
    return OnModel("submit", answer, {"--input", generated[0] + "=sample.npy"}, hints);
  }
  return CellCommand::Log(run, hints.server)
      .For(Subject::Of(*answer.model), answer.column->toolchain());
}

}  // namespace opgrid
