#pragma once

#include <filesystem>

#include "opgrid/v1/run.pb.h"
#include "shared/base/error.h"

namespace opgrid {

/// Reads back as much of a JSON report as a comparison needs. Unknown fields are ignored, and
/// errors name the file.
Expected<v1::Report> LoadReport(const std::filesystem::path& file);

/// As LoadReport, for a report that others are to be compared with.
Expected<v1::Report> LoadBaseline(const std::filesystem::path& file);

}  // namespace opgrid
