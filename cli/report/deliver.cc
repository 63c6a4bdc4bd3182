#include "cli/report/deliver.h"

#include <unistd.h>

#include "cli/output/terminal.h"
#include "cli/report/json_report.h"
#include "cli/report/summary.h"
#include "shared/base/files.h"
#include "shared/regression/outcome.h"

namespace opgrid {

namespace fs = std::filesystem;

Expected<> CheckOutputs(const OutputOptions& options, const std::vector<fs::path>& inputs) {
  const fs::path& file = options.json;
  if (file.empty() || file == "-") return {};
  std::error_code error;
  if (fs::is_directory(file, error)) return Invalid("--json: {} is a folder", file.native());
  for (const fs::path& input : inputs) {
    if (!fs::equivalent(file, input, error)) continue;
    return Invalid("--json: {} is an input, and would be overwritten", file.native());
  }
  // `--json a.onnx b.onnx` is a file name forgotten, not a wish to lose a model.
  if (file.extension() == ".onnx") return Invalid("--json: {} is a model's name", file.native());
  const fs::path folder = fs::absolute(file).parent_path();
  if (const Expected<> created = CreateFolders(folder); !created) {
    return Invalid("--json: {}", created.error().message);
  }
  if (access(fs::exists(file, error) ? file.c_str() : folder.c_str(), W_OK) == 0) return {};
  return Invalid("--json: {}", SystemError("write", file.native()).error().message);
}

Expected<ExitStatus> DeliverReport(const v1::Report& report, const OutputOptions& options) {
  const ExitStatus status = StatusOf(report);
  const bool has_matrix = status != ExitStatus::kBadInput && !report.plan().models().empty();
  if (options.json == "-") {
    Print(RenderJson(report));
  } else if (has_matrix) {
    Print(RenderSummary(report, Terminal::Of(STDOUT_FILENO), options.everything));
  }
  for (const std::string& gap : ListGaps(report)) Say(gap);
  if (!options.json.empty() && options.json != "-") {
    TRY(WithContext(
        std::format("run {} is stored, but its report is not written", report.run().id()),
        ReplaceFile(options.json, RenderJson(report))));
  }
  return status;
}

}  // namespace opgrid
