#include "coordinator/metrics/families.h"

#include <algorithm>

#include "shared/base/text.h"

namespace opgrid {
namespace {

constexpr size_t kLongestValue = 100;

size_t MostValuesOf(std::string_view label) {
  return label == "operator" || label == "board" || label == "host" ? 500 : 100;
}

}  // namespace

void Families::Family::Add(const Labels& labels, double amount) { Find(labels).value += amount; }

void Families::Family::RaiseTo(const Labels& labels, double value) {
  Series& series = Find(labels);
  series.value = std::max(series.value, value);
}

void Families::Family::AddToBucket(const Labels& labels, double bound, uint64_t count) {
  Find(labels).buckets[bound] += count;
}

Families::Family::Series& Families::Family::Find(Labels labels) {
  for (auto& [label, value] : labels) value = owner_.Admit(label, value);
  return series_[labels];
}

prometheus::MetricFamily Families::Family::Finish() const {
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

Families::Family& Families::Gauge(std::string_view name, std::string_view help) {
  return Declare(name, help, prometheus::MetricType::Gauge);
}

Families::Family& Families::Counter(std::string_view name, std::string_view help) {
  return Declare(name, help, prometheus::MetricType::Counter);
}

Families::Family& Families::Histogram(std::string_view name, std::string_view help) {
  return Declare(name, help, prometheus::MetricType::Histogram);
}

std::vector<prometheus::MetricFamily> Families::Finish() const {
  std::vector<prometheus::MetricFamily> finished;
  finished.reserve(families_.size());
  for (const Family& family : families_) finished.push_back(family.Finish());
  return finished;
}

Families::Family& Families::Declare(std::string_view name, std::string_view help,
                                    prometheus::MetricType type) {
  return families_.emplace_back(
      *this, prometheus::MetricFamily{std::string(name), std::string(help), type});
}

std::string Families::Admit(const std::string& label, std::string_view value) {
  std::string shown = Shorten(Printable(value), kLongestValue);
  std::set<std::string>& values = admitted_[label];
  if (values.size() < MostValuesOf(label)) values.insert(shown);
  return values.contains(shown) ? shown : "(other)";
}

}  // namespace opgrid
