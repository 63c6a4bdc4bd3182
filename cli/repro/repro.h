#pragma once

#include <filesystem>
#include <stop_token>
#include <string>

#include "shared/base/error.h"
#include "shared/base/exit_status.h"
#include "shared/rpc/endpoint.h"
#include "shared/toolchains/preparation.h"

namespace opgrid {

struct ReproOptions {
  std::string run;
  /// The start of a case's id, or a model's name.
  std::string subject;
  std::filesystem::path output;
  /// One toolchain at most. None is the first that fails.
  ToolchainFlags toolchains;
  Endpoint server;
  std::string pool;
  bool whole = false;
  bool scrub = false;
};

Expected<ExitStatus> Repro(const ReproOptions& options, const std::stop_token& stop);

}  // namespace opgrid
