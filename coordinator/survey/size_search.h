#pragma once

#include <deque>
#include <utility>

#include "coordinator/followups/follow_up.h"
#include "coordinator/survey/observation.h"

namespace opgrid {

using Probes = std::deque<std::pair<v1::Case, v1::Result>>;

/// Where two neighbouring sizes of one operator fare differently, runs sizes between them until
/// the limit is exact. `probes` gets those that have a result so far.
Eventually<> SearchSizes(Observations all, const std::string& toolchain,
                         const FollowUpContext& context, Probes& probes);

}  // namespace opgrid
