#include "graph/commands/inspect.h"

#include <unistd.h>

#include <ranges>

#include "graph/commands/common.h"
#include "graph/commands/inspection.h"
#include "graph/editing/selection.h"
#include "shared/base/user_file.h"
#include "shared/models/model_writer.h"

namespace opgrid {

Expected<ExitStatus> Inspect(const InspectOptions& options) {
  TRY(WithContext("--json", CheckIsNoModelName(options.json)));
  onnx::ModelProto model = TRY(ReadNamedModel(options.model));
  const Expected<DataFiles> data_files = AttachData(options.model, model);
  std::vector<NodeSite> chosen;
  if (!options.nodes.empty()) {
    chosen = TRY(WithContext("--node " + options.nodes, SelectNodes(model, options.nodes)));
  }
  const Inspection inspection = InspectModel(options.model, model, data_files, chosen);

  const std::string json =
      inspection.dump(1, ' ', false, Inspection::error_handler_t::replace) + "\n";
  if (!options.json.empty() && options.json != "-") {
    std::vector<std::filesystem::path> inputs = {options.model};
    if (data_files) inputs.append_range(std::views::values(*data_files));
    TRY(CheckModelOutput(options.json, inputs));
    TRY(ReplaceFile(options.json, json));
  }
  Print(options.json == "-" ? json : RenderInspection(inspection, Terminal::Of(STDOUT_FILENO)));
  return inspection["valid"] ? ExitStatus::kClean : ExitStatus::kFindings;
}

}  // namespace opgrid
