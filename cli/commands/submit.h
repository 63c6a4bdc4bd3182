#pragma once

#include <filesystem>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "cli/farm/farm_link.h"
#include "cli/output/deliver.h"
#include "cli/suite/judging.h"
#include "report/formats/next_command.h"
#include "shared/base/error.h"
#include "shared/base/exit_status.h"
#include "shared/rpc/endpoint.h"
#include "shared/sources/sources.h"
#include "shared/toolchains/preparation.h"

namespace opgrid {

struct SubmitOptions {
  std::vector<std::filesystem::path> models;
  std::filesystem::path suite;
  /// A run, "last" or a report file.
  std::string baseline;
  InputFlags inputs;
  ToolchainFlags toolchains;
  Endpoint server;
  std::string pool;
  bool detach = false;
  size_t jobs = 1;
  bool no_cache = false;
  double recheck = 0;
  bool no_reduce = false;
  bool no_pack = false;
  JudgingOptions judging;
  std::optional<v1::FixRequest> fix;
  std::optional<v1::SurveyRequest> survey;
  OutputOptions output;
  std::filesystem::path save_outputs;
};

struct SubmittedRun {
  v1::Report report;
  /// Keeps the local farm up, for the blobs that the report names.
  FarmLink farm;
  CommandHints hints;
  /// From the flag or the suite.
  std::filesystem::path save_outputs;
};

/// Runs the models on this machine. A stop cancels the run, which still gives a report.
Expected<SubmittedRun> RunLocally(const SubmitOptions& options,
                                  const std::filesystem::path& scratch,
                                  const std::stop_token& stop);

/// The same, on the farm that the options name. A stop leaves a remote run going.
Expected<SubmittedRun> RunToReport(const SubmitOptions& options,
                                   const std::filesystem::path& scratch,
                                   const std::stop_token& stop);

Expected<ExitStatus> Submit(const SubmitOptions& options, const std::stop_token& stop);

}  // namespace opgrid
