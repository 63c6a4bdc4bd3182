#pragma once

#include <nlohmann/json.hpp>
#include <onnx/onnx_pb.h>

#include <filesystem>
#include <string>
#include <vector>

#include "graph/changes/sites.h"
#include "shared/models/data_files.h"
#include "shared/terminal/terminal.h"

namespace opgrid {

/// What `inspect --json` writes. The text is made from it, so the two cannot disagree.
using Inspection = nlohmann::ordered_json;

/// Missing data files are one of the defects.
Inspection InspectModel(const std::filesystem::path& file, onnx::ModelProto& model,
                        const Expected<DataFiles>& data_files, const std::vector<NodeSite>& chosen);

std::string RenderInspection(const Inspection& inspection, const Terminal& terminal);

}  // namespace opgrid
