#pragma once

#include <filesystem>

#include "cli/commands/submit.h"
#include "cli/suite/suite_models.h"
#include "opgrid/v1/run.pb.h"
#include "shared/base/error.h"
#include "shared/toolchains/preparation.h"

namespace opgrid {

/// All that the command line, the suite and the baseline ask for.
struct Order {
  /// The suite's, then those of -t. With a server, the suite's recipes have become their ids.
  ToolchainFlags toolchains;
  SuiteSources models;
  /// Without its toolchains and pool.
  v1::Submission submission;
  std::filesystem::path save_outputs;
};

/// False for a run's id, and for "last".
bool NamesReportFile(const std::string& argument);

/// Reads and checks every file, before anything is installed or sent. `scratch` must outlive the
/// result.
Expected<Order> DraftOrder(const SubmitOptions& options, const std::filesystem::path& scratch);

}  // namespace opgrid
