#pragma once

#include <string>

#include "opgrid/v1/run.pb.h"

namespace opgrid {

/// A few lines for a team's chat, about a night that has regressions or is incomplete. Users' text
/// in them can neither link nor mention anyone.
std::string WriteNotice(const v1::Report& report);

}  // namespace opgrid
