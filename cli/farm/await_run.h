#pragma once

#include <optional>
#include <stop_token>
#include <string>

#include "opgrid/v1/run.pb.h"
#include "shared/base/error.h"
#include "shared/rpc/connection.h"

namespace opgrid {

/// Shows the run's progress until it ends. Returns false if a stop request came first.
Expected<bool> AwaitRun(const Connection& coordinator, const std::string& run,
                        const std::stop_token& stop);

/// The same, and fetches the report. Returns nothing if a stop request came first.
Expected<std::optional<v1::Report>> AwaitReport(const Connection& coordinator,
                                                const std::string& run,
                                                const std::stop_token& stop);

/// Names, on standard error, each of the run's toolchains that no worker offers.
void WarnOfUnserved(const Connection& coordinator, const std::string& run,
                    const std::stop_token& stop);

}  // namespace opgrid
