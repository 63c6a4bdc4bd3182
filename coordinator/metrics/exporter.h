#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>

#include "coordinator/runs/farm.h"
#include "shared/base/error.h"

namespace opgrid {

struct MetricsOptions {
  /// HOST:PORT, or empty for no metrics. Port 0 picks a free one, which is logged.
  std::string listen;
  bool insecure = false;
  /// Unset without TLS.
  std::function<std::chrono::sys_seconds()> certificate_expiry;
  /// Empty without pages.
  std::string pages_url;
};

/// The page asks for no token, so it stays on loopback unless the options say otherwise.
Expected<> CheckMetricsOptions(const MetricsOptions& options);

/// Serves the whole farm's metrics for as long as it lives.
class Exporter {
 public:
  /// Null if the options ask for no metrics.
  static Expected<std::unique_ptr<Exporter>> Start(Farm& farm, const MetricsOptions& options);

  virtual ~Exporter() = default;
};

}  // namespace opgrid
