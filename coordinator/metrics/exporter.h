#pragma once

#include <memory>
#include <string>

#include "coordinator/runs/farm.h"
#include "shared/base/error.h"

namespace opgrid {

/// Serves the whole farm's metrics for as long as it lives.
class Exporter {
 public:
  /// Port 0 picks a free one, which is logged.
  static Expected<std::unique_ptr<Exporter>> Start(Farm& farm, const std::string& address);

  virtual ~Exporter() = default;
};

}  // namespace opgrid
