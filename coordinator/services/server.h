#pragma once

#include <chrono>
#include <stop_token>
#include <string>

#include "coordinator/access/access.h"
#include "coordinator/metrics/exporter.h"
#include "coordinator/retention/policy.h"
#include "coordinator/runs/farm.h"
#include "coordinator/web/web_server.h"
#include "shared/base/error.h"

namespace opgrid {

struct ServerOptions {
  /// HOST:PORT, or unix:PATH. Port 0 picks a free one, which is logged.
  std::string listen = "127.0.0.1:7450";
  AccessOptions access;
  MetricsOptions metrics;
  WebOptions web;
  /// Empty for none.
  std::string webhook;
  RetentionPolicy retention;
  std::chrono::milliseconds collect_every{};
  /// For the local farm, which may exit at any moment unless a client waits for it.
  bool collects_on_request = false;
};

/// Waits for Redis, then serves the API and drives runs until stopped.
Expected<> Serve(Farm& farm, const ServerOptions& options, const std::stop_token& stop);

/// Serves only the pages, beside the local farm's own coordinator.
Expected<> ServeLocalPages(Farm& farm, const ServerOptions& options, const std::stop_token& stop);

}  // namespace opgrid
