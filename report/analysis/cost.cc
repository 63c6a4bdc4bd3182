#include "report/analysis/cost.h"

#include <algorithm>
#include <format>
#include <map>
#include <ranges>
#include <vector>

#include "shared/base/lists.h"
#include "shared/base/text.h"
#include "shared/base/units.h"
#include "shared/results/cost.h"

namespace opgrid {
namespace {

/// The most frequent first.
std::string ListCpuOperators(const v1::Result& placed) {
  constexpr size_t kMostOperators = 4;
  std::map<std::string, int> counts;
  for (const v1::NodeOnCpu& node : placed.on_cpu()) ++counts[node.op()];
  std::vector<std::pair<std::string, int>> sorted(std::from_range, counts);
  std::ranges::stable_sort(sorted, std::greater(), &std::pair<std::string, int>::second);
  const auto name = [](const auto& each) { return std::format("{}×{}", each.first, each.second); };
  return JoinFirst(std::views::transform(sorted, name), kMostOperators);
}

}  // namespace

std::string DescribeCost(const v1::Result& placed) {
  const auto& measures = placed.measures();
  std::vector<std::string> facts;
  if (!placed.on_cpu().empty() && measures.contains(kPartitionsMeasure)) {
    const double partitions = measures.at(kPartitionsMeasure);
    facts.push_back(std::format("{:g} NPU partition{}, with {} on the CPU", partitions,
                                partitions == 1 ? "" : "s", ListCpuOperators(placed)));
    if (measures.contains(kCpuShareMeasure)) {
      facts.back() +=
          std::format(" ({} of the arithmetic)", FormatShare(measures.at(kCpuShareMeasure)));
    }
  }
  if (measures.contains(kEstimateMeasure)) {
    facts.push_back(std::format("the vendor estimates {:.3f} ms for the NPU's part",
                                measures.at(kEstimateMeasure) / 1000));
    if (measures.contains(kLevelMeasure)) {
      facts.back() += std::format(", at optimisation level {:g}", measures.at(kLevelMeasure));
    }
  }
  return Join(facts, "; ");
}

}  // namespace opgrid
