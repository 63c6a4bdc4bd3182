#pragma once

#include <filesystem>
#include <stop_token>
#include <vector>

#include "cli/farm/farm_link.h"
#include "cli/output/report_files.h"
#include "opgrid/v1/run.pb.h"
#include "report/formats/next_command.h"
#include "shared/base/error.h"
#include "shared/base/exit_status.h"

namespace opgrid {

struct OutputOptions {
  /// One that goes to standard output takes the summary's place.
  ReportFiles files;
  bool everything = false;
};

/// Finds out before a run, and not after it, that a report cannot be written or would replace one
/// of `inputs`.
Expected<> CheckOutputs(const OutputOptions& options,
                        const std::vector<std::filesystem::path>& inputs = {});

/// Prints the summary and the gaps, writes the files, and gives the report's status. A stop only
/// keeps logs from being fetched.
Expected<ExitStatus> DeliverReport(const v1::Report& report, const OutputOptions& options,
                                   const FarmLink& farm, const std::stop_token& stop,
                                   CommandHints hints = {});

}  // namespace opgrid
