#include "coordinator/metrics/exporter.h"

#include <prometheus/collectable.h>
#include <prometheus/exposer.h>
#include <spdlog/spdlog.h>

#include <mutex>
#include <thread>

#include "coordinator/metrics/activity.h"
#include "coordinator/metrics/archive.h"
#include "shared/process/stop_signals.h"
#include "shared/program/complaint.h"
#include "shared/rpc/connection.h"

namespace opgrid {
namespace {

using MetricFamilies = std::vector<prometheus::MetricFamily>;

/// Activity is read at each scrape. Reports can take longer than a scrape may, so a thread reads
/// them ahead.
class FarmCollector final : public prometheus::Collectable {
 public:
  FarmCollector(Farm& farm, MetricsOptions options)
      : farm_(farm),
        options_(std::move(options)),
        reader_([this](const std::stop_token& stop) { KeepReading(stop); }) {}

  MetricFamilies Collect() const override {
    MetricSet activity;
    const Expected<> measured = MeasureActivity(farm_, activity);
    const std::scoped_lock lock(mutex_);
    MetricSet health;
    health.Gauge("opgrid_redis_up", "1 if this coordinator could read the farm's state.")
        .Add({}, complaint_.Note(measured) ? 1 : 0);
    if (options_.certificate_expiry) {
      health
          .Gauge("opgrid_certificate_expiry_timestamp_seconds", "When its TLS certificate expires.")
          .Add({}, static_cast<double>(options_.certificate_expiry().time_since_epoch().count()));
    }
    if (!options_.pages_url.empty()) {
      health.Gauge("opgrid_pages_info", "1, with the address of the farm's pages.")
          .Add({{"url", options_.pages_url}}, 1);
    }
    MetricFamilies all = health.Finish();
    // Stale figures would outvote another coordinator's in a maximum.
    if (!measured) return all;
    all.append_range(activity.Finish());
    all.append_range(archived_);
    return all;
  }

 private:
  void KeepReading(const std::stop_token& stop) {
    Archive archive(farm_);
    Complaint complaint("reading reports for the metrics");
    do {
      const Expected<bool> changed = archive.Update(stop);
      if (!complaint.Note(changed) || !*changed) continue;
      MetricSet metrics;
      archive.Measure(metrics);
      MetricFamilies finished = metrics.Finish();
      const std::scoped_lock lock(mutex_);
      archived_ = std::move(finished);
    } while (SleepFor(std::chrono::seconds(1), stop));
  }

  Farm& farm_;
  const MetricsOptions options_;
  mutable std::mutex mutex_;
  mutable Complaint complaint_{"measuring the farm"};
  MetricFamilies archived_;
  std::jthread reader_;
};

class HttpExporter final : public Exporter {
 public:
  HttpExporter(Farm& farm, const MetricsOptions& options)
      : collector_(std::make_shared<FarmCollector>(farm, options)), exposer_(options.listen) {
    const std::string& address = options.listen;
    exposer_.RegisterCollectable(collector_);
    spdlog::info("metrics are at http://{}:{}/metrics", address.substr(0, address.rfind(':')),
                 exposer_.GetListeningPorts().front());
  }

 private:
  std::shared_ptr<FarmCollector> collector_;
  prometheus::Exposer exposer_;
};

}  // namespace

Expected<> CheckMetricsOptions(const MetricsOptions& options) {
  const std::string& address = options.listen;
  if (address.empty()) return {};
  if (address.starts_with("unix:")) return Invalid("--metrics takes HOST:PORT, not a socket");
  TRY(WithContext("--metrics", CheckAddress(address)));
  if (options.insecure || IsLoopback(address)) return {};
  return Invalid(
      "anyone who can reach {} could read the metrics; add --insecure-metrics if you accept that",
      address);
}

Expected<std::unique_ptr<Exporter>> Exporter::Start(Farm& farm, const MetricsOptions& options) {
  if (options.listen.empty()) return nullptr;
  try {
    return std::make_unique<HttpExporter>(farm, options);
  } catch (const std::exception&) {
    // The web server's own message names no cause.
    return Failed("cannot serve metrics on {}; is it in use?", options.listen);
  }
}

}  // namespace opgrid
