#pragma once

#include <prometheus/metric_family.h>

#include <deque>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace opgrid {

using Labels = std::map<std::string, std::string>;

/// Metrics in the making. Users choose the labels' values, so each label takes only so many, and
/// the rest share the value "(other)".
class MetricSet {
 public:
  class Metric {
   public:
    Metric(MetricSet& owner, prometheus::MetricFamily head)
        : owner_(owner), head_(std::move(head)) {}

    void Add(const Labels& labels, double amount);
    void RaiseTo(const Labels& labels, double value);
    /// For a histogram: `count` more values in the bucket that ends at `bound`. Add gives their
    /// sum.
    void AddToBucket(const Labels& labels, double bound, uint64_t count);

   private:
    friend class MetricSet;
    struct Series {
      double value = 0;
      std::map<double, uint64_t> buckets;
    };

    Series& Find(Labels labels);
    prometheus::MetricFamily Finish() const;

    MetricSet& owner_;
    prometheus::MetricFamily head_;
    std::map<Labels, Series> series_;
  };

  Metric& Gauge(std::string_view name, std::string_view help);
  Metric& Counter(std::string_view name, std::string_view help);
  Metric& Histogram(std::string_view name, std::string_view help);

  /// Whether each value would be served as it is, so that the series shares with no other.
  bool AdmitsWhole(const Labels& labels);

  std::vector<prometheus::MetricFamily> Finish() const;

 private:
  Metric& Declare(std::string_view name, std::string_view help, prometheus::MetricType type);
  std::string Admit(const std::string& label, std::string_view value);

  std::deque<Metric> metrics_;
  std::map<std::string, std::set<std::string>> admitted_;
};

}  // namespace opgrid
