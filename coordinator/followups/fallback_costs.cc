#include "coordinator/followups/fallback_costs.h"

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <ranges>
#include <tuple>

#include "coordinator/followups/partitions.h"
#include "shared/results/cost.h"
#include "shared/results/nodes.h"

namespace opgrid {
namespace {

/// The nodes of the main graph, by path. A Loop takes its body with it.
struct Placement {
  Placement(const v1::Model& model, const v1::Result& placed) {
    std::map<std::string_view, int> unmatched;
    for (const v1::NodeOnCpu& node : placed.on_cpu()) ++unmatched[node.op()];
    for (const v1::Node& node : model.nodes()) {
      PlacedNode& outer = nodes[OuterPath(node.path())];
      outer.operations += node.operations();
      all_operations += node.operations();
      if (node.has_skipped() && !node.has_operations()) is_weighed = false;
      const bool is_outer = !node.path().contains('/');
      if (is_outer) outer.only_renames = node.has_operations() && node.operations() == 0;
      if (!IsOnCpu(node, model, placed)) {
        if (outer.on_cpu) cpu_operations[outer.op] += node.operations();
        continue;
      }
      --unmatched[node.op()];
      cpu_operations[outer.on_cpu ? outer.op : node.op()] += node.operations();
      if (is_outer) {
        outer.on_cpu = true;
        outer.op = node.op();
      } else if (!outer.on_cpu) {
        is_exact = false;
      }
    }
    for (const int count : unmatched | std::views::values) {
      // A layer that the tool made is not free, and one nameless node is not all of its kind.
      if (count != 0) is_exact = is_weighed = false;
    }
  }

  uint64_t AllOnCpu() const {
    return std::ranges::fold_left(cpu_operations | std::views::values, uint64_t{0}, std::plus());
  }

  std::optional<double> ShareOf(uint64_t operations) const {
    if (!is_weighed || all_operations == 0) return std::nullopt;
    return static_cast<double>(operations) / static_cast<double>(all_operations);
  }

  std::map<std::string, PlacedNode> nodes;
  /// By operator.
  std::map<std::string, uint64_t> cpu_operations;
  uint64_t all_operations = 0;
  bool is_weighed = true;
  /// The tool's list says just which nodes of the main graph are on the CPU.
  bool is_exact = true;
};

void RankFallbacks(const Placement& placement, const std::optional<Partitioning>& cut,
                   v1::Result& placed) {
  std::map<std::string, uint32_t> counts;
  for (const v1::NodeOnCpu& node : placed.on_cpu()) ++counts[node.op()];
  std::vector<v1::Fallback> fallbacks;
  for (const auto& [op, count] : counts) {
    v1::Fallback& fallback = fallbacks.emplace_back();
    fallback.set_op(op);
    fallback.set_nodes(count);
    const auto own = placement.cpu_operations.find(op);
    if (const auto share =
            placement.ShareOf(own == placement.cpu_operations.end() ? 0 : own->second))
      fallback.set_flops_share(*share);
    if (!cut) continue;
    const auto harm = cut->by_operator.find(op);
    fallback.set_cuts(harm == cut->by_operator.end() ? 0 : harm->second.cuts);
    fallback.set_crossing_bytes(harm == cut->by_operator.end() ? 0 : harm->second.crossing_bytes);
  }
  std::ranges::stable_sort(fallbacks, std::greater(), [](const v1::Fallback& each) {
    return std::tuple(each.cuts(), each.crossing_bytes(), each.flops_share(), each.nodes());
  });
  placed.mutable_fallbacks()->Assign(fallbacks.begin(), fallbacks.end());
}

/// A tool that needs fewer partitions has placed or removed nodes without saying so.
bool Contradicts(const Partitioning& cut, const v1::Result& placed) {
  const auto accelerated = std::ranges::count_if(
      cut.partitions, [](const Partitioning::Piece& each) { return !each.partition.on_cpu(); });
  const std::optional<double> told = MeasureOf(placed, kPartitionsMeasure);
  return told && *told < static_cast<double>(accelerated);
}

/// Nothing if opgrid-graph cannot say, which must not cost the run its verdicts.
Eventually<std::optional<Partitioning>> CutModel(const v1::Model& model, const Placement& placement,
                                                 const FollowUpContext& context) {
  v1::Derivation request;
  request.set_trial(model.trial());
  request.mutable_survey();
  const v1::Derived derived = TRY(context.answers.Derive(request));
  if (!derived.has_outline() || derived.outline().lacks_sizes()) return std::nullopt;
  return FindPartitions(derived.outline(), placement.nodes);
}

}  // namespace

uint64_t CountCpuOperations(const v1::Model& model, const v1::Result& placed) {
  return Placement(model, placed).AllOnCpu();
}

Eventually<> AddFallbackCosts(const v1::Model& model, v1::Result& placed,
                              const FollowUpContext& context) {
  if (placed.on_cpu().empty() && !placed.measures().contains(kPartitionsMeasure)) return {};
  const Placement placement(model, placed);
  auto& measures = *placed.mutable_measures();
  measures[kCpuNodesMeasure] = placed.on_cpu_size();
  if (const auto share = placement.ShareOf(placement.AllOnCpu()))
    measures[kCpuShareMeasure] = *share;
  // A tool lists only one of the nodes that it has fused.
  if (MeasureOf(placed, kPartitionsMeasure) == 0 && !placed.on_cpu().empty())
    measures[kCpuShareMeasure] = 1;
  if (placed.on_cpu().empty()) {
    // With several, the tool has put layers of its own on the CPU, whose tensors are unknown.
    if (measures.at(kPartitionsMeasure) <= 1) measures[kCrossingMeasure] = 0;
    return {};
  }
  // For a report that is asked for before the derivation is there.
  RankFallbacks(placement, std::nullopt, placed);
  if (!placement.is_exact) return {};
  const std::optional<Partitioning> cut = TRY(CutModel(model, placement, context));
  if (!cut || Contradicts(*cut, placed)) return {};
  RankFallbacks(placement, cut, placed);
  measures[kCrossingMeasure] = static_cast<double>(cut->crossing_bytes);
  placed.clear_partitions();
  for (const auto& [partition, operations] : cut->partitions) {
    v1::Partition& added = *placed.add_partitions() = partition;
    if (const auto share = placement.ShareOf(operations)) added.set_flops_share(*share);
  }
  return {};
}

Eventually<> MeasureFallbacks(ColumnDraft& draft, const FollowUpContext& context) {
  Eventually<> all;
  for (const v1::Model& model : context.plan.models()) {
    if (!draft.column.models().contains(model.name())) continue;
    v1::Result& whole = draft.column.mutable_models()->at(model.name());
    Gather(all, AddFallbackCosts(model, whole.has_converted() ? *whole.mutable_converted() : whole,
                                 context));
  }
  return all;
}

}  // namespace opgrid
