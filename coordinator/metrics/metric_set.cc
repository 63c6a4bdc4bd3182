#include "coordinator/metrics/metric_set.h"

#include <algorithm>

#include "shared/base/text.h"

namespace opgrid {
namespace {

constexpr size_t kLongestValue = 100;

size_t MostValuesOf(std::string_view label) {
  return label == "operator" || label == "board" || label == "host" || label == "model" ? 500 : 100;
}

}  // namespace

void MetricSet::Metric::Add(const Labels& labels, double amount) { Find(labels).value += amount; }

void MetricSet::Metric::RaiseTo(const Labels& labels, double value) {
  Series& series = Find(labels);
  series.value = std::max(series.value, value);
}

void MetricSet::Metric::AddToBucket(const Labels& labels, double bound, uint64_t count) {
  Find(labels).buckets[bound] += count;
}

MetricSet::Metric::Series& MetricSet::Metric::Find(Labels labels) {
  for (auto& [label, value] : labels) value = owner_.Admit(label, value);
  return series_[labels];
}

prometheus::MetricFamily MetricSet::Metric::Finish() const {
  prometheus::MetricFamily family = head_;
  for (const auto& [labels, series] : series_) {
    prometheus::ClientMetric& metric = family.metric.emplace_back();
    for (const auto& [label, value] : labels) metric.label.push_back({label, value});
    // The family's type picks the one that is served.
    metric.gauge.value = metric.counter.value = metric.histogram.sample_sum = series.value;
    for (const auto& [bound, count] : series.buckets) {
      metric.histogram.sample_count += count;
      metric.histogram.bucket.push_back({metric.histogram.sample_count, bound});
    }
  }
  return family;
}

MetricSet::Metric& MetricSet::Gauge(std::string_view name, std::string_view help) {
  return Declare(name, help, prometheus::MetricType::Gauge);
}

MetricSet::Metric& MetricSet::Counter(std::string_view name, std::string_view help) {
  return Declare(name, help, prometheus::MetricType::Counter);
}

MetricSet::Metric& MetricSet::Histogram(std::string_view name, std::string_view help) {
  return Declare(name, help, prometheus::MetricType::Histogram);
}

bool MetricSet::AdmitsWhole(const Labels& labels) {
  return std::ranges::all_of(
      labels, [&](const auto& label) { return Admit(label.first, label.second) == label.second; });
}

std::vector<prometheus::MetricFamily> MetricSet::Finish() const {
  std::vector<prometheus::MetricFamily> finished;
  finished.reserve(metrics_.size());
  for (const Metric& family : metrics_) finished.push_back(family.Finish());
  return finished;
}

MetricSet::Metric& MetricSet::Declare(std::string_view name, std::string_view help,
                                      prometheus::MetricType type) {
  return metrics_.emplace_back(
      *this, prometheus::MetricFamily{std::string(name), std::string(help), type});
}

std::string MetricSet::Admit(const std::string& label, std::string_view value) {
  std::string shown = Shorten(Printable(value), kLongestValue);
  std::set<std::string>& values = admitted_[label];
  if (values.size() < MostValuesOf(label)) values.insert(shown);
  return values.contains(shown) ? shown : "(other)";
}

}  // namespace opgrid
