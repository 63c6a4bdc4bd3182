#include "report/summary/remarks.h"

#include <algorithm>
#include <format>
#include <ranges>

#include "report/analysis/cells.h"
#include "report/analysis/cost.h"
#include "shared/base/lists.h"
#include "shared/base/text.h"
#include "shared/base/units.h"
#include "shared/results/nodes.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

constexpr int kMostEdges = 2;

std::string ListNames(const v1::Culprit& culprit) {
  std::vector<std::string> names;
  for (const auto& [name, path] : std::views::zip(culprit.nodes(), culprit.paths())) {
    names.push_back(NodeLabel(name, path));
  }
  return Join(names);
}

void AddReduction(const v1::Result& result, bool everything, std::vector<Remark>& remarks) {
  if (everything && !result.same_as_case().empty()) {
    remarks.push_back(
        {"cause", std::format("case {:.8} fails in the same way", result.same_as_case())});
  }
  if (!result.has_culprit()) {
    if (result.reduction_note().empty()) return;
    remarks.push_back({"cause", "not reduced: " + result.reduction_note()});
    return;
  }
  const v1::Culprit& culprit = result.culprit();
  remarks.push_back(
      {"cause", culprit.minimal()
                    ? Join(culprit.ops())
                    : std::format("among {}; the search stopped there: {}",
                                  Count(culprit.ops_size(), "node"), result.reduction_note())});
  remarks.push_back({"nodes", ListNames(culprit)});
  if (culprit.needs_dynamic_shapes()) {
    remarks.push_back({"needs", "dynamic shapes: with fixed ones, it does not fail so"});
  }
  if (culprit.needs_folded_nodes()) {
    remarks.push_back(
        {"needs", "folded nodes: with constants in their place, it does not fail so"});
  }
}

void AddSuspects(const v1::ErrorTrace& trace, std::vector<Remark>& remarks) {
  constexpr size_t kMostSuspects = 3;
  for (const uint32_t suspect : trace.suspects() | std::views::take(kMostSuspects)) {
    const v1::NodeError& node = trace.nodes(static_cast<int>(suspect));
    remarks.push_back(
        {"loses",
         std::format(
             "{} of the outputs at {} '{}': its own error is {}, and the total up to here {}",
             FormatShare(node.effect()), node.op(), NodeLabel(node.name(), node.path()),
             FormatShare(node.own()), FormatShare(node.accumulated()))});
  }
}

void AddPlacement(const v1::Result& result, bool everything, std::vector<Remark>& remarks) {
  constexpr size_t kMostOnCpu = 6;
  constexpr int kMostFallbacks = 3;
  std::vector<v1::NodeOnCpu> dearest_first(std::from_range, result.on_cpu());
  std::ranges::stable_sort(dearest_first, {}, [&](const v1::NodeOnCpu& placed) {
    return std::ranges::find(result.fallbacks(), placed.op(), &v1::Fallback::op) -
           result.fallbacks().begin();
  });
  std::vector<std::string> nodes;
  nodes.reserve(dearest_first.size());
  for (const v1::NodeOnCpu& placed : dearest_first) {
    nodes.push_back(placed.node().empty() ? placed.op()
                                          : std::format("{} ({})", placed.node(), placed.op()));
  }
  if (!nodes.empty())
    remarks.push_back({"on CPU", JoinFirst(nodes, everything ? nodes.size() : kMostOnCpu)});
  for (const v1::Fallback& fallback :
       result.fallbacks() |
           std::views::take(everything ? result.fallbacks_size() : kMostFallbacks)) {
    if (fallback.has_cuts() || fallback.has_flops_share())
      remarks.push_back({"costs", DescribeFallback(fallback)});
  }
}

void AddEdges(const v1::EdgeSearch& search, bool everything, std::vector<Remark>& remarks) {
  const int shown = everything ? search.edges_size() : std::min(search.edges_size(), kMostEdges);
  for (int at = 0; at < shown; ++at) remarks.push_back({"edge", search.edges(at).summary()});
  const bool ran_out = !search.cut_short().empty() && search.tried() > 0;
  if (!everything && !ran_out) return;
  std::string tally = Count(search.tried(), "variant") + " tried";
  if (search.edges().empty()) tally += ", and none works";
  if (!search.cut_short().empty()) {
    tally = (ran_out ? tally + "; the search stopped: " : "not searched: ") + search.cut_short();
  }
  remarks.push_back({"edge", tally});
}

}  // namespace

std::vector<Remark> ListRemarks(const v1::Result& result, bool is_model, bool everything) {
  std::vector<Remark> remarks;
  if (result.has_twin()) {
    remarks.push_back(
        {"data", std::format("from node '{}'; the case does better with its first node's data",
                             result.twin().node())});
  }
  if (is_model) AddPlacement(result, everything, remarks);
  for (const std::string& warning : result.warnings()) remarks.push_back({"warns", warning});
  if (result.has_converted()) {
    const v1::Result& converted = result.converted();
    const bool has_fault = !Works(converted.verdict());
    remarks.push_back(
        {"then", std::format("in a version that the tool takes: {}{}", MarkedVerdict(converted),
                             has_fault ? ": " + converted.message() : "")});
    AddPlacement(converted, everything, remarks);
  }
  AddReduction(result, everything, remarks);
  AddSuspects(ResultOfNodes(result).trace(), remarks);
  if (result.has_edge_search()) AddEdges(result.edge_search(), everything, remarks);
  return remarks;
}

}  // namespace opgrid
