#pragma once

#include <stop_token>
#include <string>

#include "cli/farm/own_worker.h"
#include "opgrid/v1/run.pb.h"
#include "shared/base/error.h"
#include "shared/rpc/connection.h"

namespace opgrid {

/// Puts a run's cases, and what follows from them, to one toolchain of a worker that is started for
/// the purpose. Fails unless that finishes.
Expected<v1::Report> RunDependent(const Connection& coordinator, const v1::Errand& parent,
                                  const std::string& toolchain, const OwnWorker& worker,
                                  const std::stop_token& stop);

/// Equal for two runs of the same models and inputs.
std::string DigestOfTrials(const v1::Plan& plan);

}  // namespace opgrid
