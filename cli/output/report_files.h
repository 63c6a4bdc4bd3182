#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "opgrid/v1/run.pb.h"
#include "report/page/log_excerpts.h"
#include "shared/base/error.h"

namespace opgrid {

struct Grid;

/// The farm that a report came from.
struct ReportOrigin {
  /// Empty for the local farm.
  std::string server;
  LogSource logs;
};

struct ReportFormat {
  std::string_view flag;
  std::string_view description;
  std::string (*render)(const Grid&, const ReportOrigin&);
};

std::span<const ReportFormat> ReportFormats();

/// By the format's flag. "-" is standard output.
using ReportFiles = std::map<std::string_view, std::filesystem::path>;

bool UsesStandardOutput(const ReportFiles& files);

/// Refuses a file that cannot be written, or that is one of `inputs` or of the other files. It
/// creates the files' folders.
Expected<> CheckReportFiles(const ReportFiles& files,
                            std::span<const std::filesystem::path> inputs);

/// Writes every file that it can, and names those that it could not.
Expected<> WriteReportFiles(const ReportFiles& files, const v1::Report& report,
                            const ReportOrigin& origin);

}  // namespace opgrid
