#pragma once

#include <filesystem>
#include <vector>

#include "opgrid/v1/run.pb.h"
#include "shared/base/error.h"
#include "shared/program/exit_status.h"

namespace opgrid {

struct OutputOptions {
  /// "-" is standard output, in place of the summary.
  std::filesystem::path json;
  bool everything = false;
};

/// Finds out before a run, and not after it, that a report cannot be written or would replace one
/// of `inputs`.
Expected<> CheckOutputs(const OutputOptions& options,
                        const std::vector<std::filesystem::path>& inputs = {});

/// Prints the summary and the gaps, writes the files, and gives the report's status.
Expected<ExitStatus> DeliverReport(const v1::Report& report, const OutputOptions& options);

}  // namespace opgrid
