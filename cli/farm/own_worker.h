#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "shared/base/digest.h"
#include "shared/base/error.h"
#include "shared/base/user_news.h"
#include "shared/rpc/connection.h"
#include "shared/toolchains/preparation.h"

namespace opgrid {

/// A worker that a command runs for one run alone.
struct OwnWorker {
  ToolchainFlags toolchains;
  size_t jobs = 1;
  bool has_second_opinion = false;
  Endpoint server;
  std::vector<std::string> more_arguments;
  /// Keeps the run from another command's worker, which may have another PATH, another recipe of
  /// the same name or another --jobs.
  std::string pool = std::string(kOwnWorkerPool) + RandomHex(12);
};

/// Runs the worker until the run has ended. A stop, or a worker that keeps dying, cancels the run.
Expected<> WorkOn(const Connection& coordinator, const std::string& run, const OwnWorker& worker,
                  const std::stop_token& stop);

}  // namespace opgrid
