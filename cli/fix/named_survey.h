#pragma once

#include <stop_token>

#include "cli/fix/fix.h"
#include "opgrid/v1/fix.pb.h"

namespace opgrid {

/// Puts what the survey that the options name has found on their toolchain into the request.
Expected<> AddNamedSurvey(const FixOptions& options, const std::stop_token& stop,
                          v1::FixRequest& request);

}  // namespace opgrid
