#pragma once

#include <stop_token>
#include <string>

#include "cli/farm/farm_link.h"
#include "opgrid/v1/farm_service.pb.h"

namespace opgrid {

Expected<v1::ListWorkersResponse> ListWorkers(const Connection& coordinator,
                                              const std::stop_token& stop);

/// A toolchain of that pool whose boards are ready, and run what `compiler` makes. Empty if none
/// is.
std::string FindBoardToolchain(const v1::ListWorkersResponse& list, std::string_view pool,
                               std::string_view compiler);

}  // namespace opgrid
