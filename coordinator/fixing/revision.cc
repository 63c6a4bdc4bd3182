#include "coordinator/fixing/revision.h"

#include <algorithm>
#include <ranges>

#include "shared/base/text.h"
#include "shared/results/cost.h"
#include "shared/results/samples.h"
#include "shared/results/symptom.h"
#include "shared/results/verdict.h"
#include "shared/rewrites/catalog.h"

namespace opgrid {
namespace {

/// By the tool's own count, or else by the graph's. 0 if they are equal, or unknown.
double ComparePartitions(const v1::Result& left, const v1::Result& right) {
  const auto own = MeasureOf(left, kPartitionsMeasure);
  const auto other = MeasureOf(right, kPartitionsMeasure);
  if (own && other) return *own - *other;
  if (left.partitions().empty() || right.partitions().empty()) return 0;
  return static_cast<double>(std::ranges::count(left.partitions(), false, &v1::Partition::on_cpu) -
                             std::ranges::count(right.partitions(), false, &v1::Partition::on_cpu));
}

}  // namespace

bool IsRightToRounding(const v1::Result& result) {
  // Of the inconclusive results, those that a binding may have caused keep no outputs.
  return Works(result.verdict()) ||
         (result.verdict() == v1::VERDICT_INCONCLUSIVE && !result.outputs().empty() &&
          result.second_opinion() == v1::SECOND_OPINION_UNSPECIFIED);
}

bool HasLessOnCpu(const v1::Result& result, const v1::Result& than) {
  return result.verdict() == v1::VERDICT_PASS ||
         (Works(result.verdict()) && result.on_cpu_size() < than.on_cpu_size());
}

bool CostsLess(const v1::Result& result, const v1::Result& than) {
  if (result.verdict() == v1::VERDICT_PASS || !Works(result.verdict()))
    return HasLessOnCpu(result, than);
  if (const auto order = ComparePartitions(result, than); order != 0) return order < 0;
  const auto own = MeasureOf(result, kCrossingMeasure);
  const auto other = MeasureOf(than, kCrossingMeasure);
  return own && other && *own != *other ? *own < *other : HasLessOnCpu(result, than);
}

bool HasFewerPartitions(const v1::Result& result, const v1::Result& than) {
  return Works(result.verdict()) && ComparePartitions(result, than) < 0;
}

bool IsLessWrong(const v1::Result& result, const v1::Result& than) {
  constexpr double kNotableShare = 0.9;
  const auto error_of = [](const v1::Result& each) {
    const auto typical = each.measures().find(kTypicalErrorMeasure);
    return typical == each.measures().end() ? RelativeErrorOf(each) : typical->second;
  };
  return error_of(result) && error_of(than) && *error_of(result) < kNotableShare * *error_of(than);
}

std::string QuoteVerdict(std::string_view subject, const v1::Result& result) {
  constexpr size_t kLongestQuote = 100;
  return std::format("{} is then {}{}{}", subject, WordFor(result.verdict()),
                     result.message().empty() ? "" : ": ",
                     Shorten(Printable(result.message()), kLongestQuote));
}

size_t CountFailingNodes(const std::vector<FailingCase>& failures) {
  size_t count = 0;
  for (const FailingCase& failing : failures) count += failing.nodes.size();
  return count;
}

std::vector<std::vector<FailingCase>> GroupByOperator(std::vector<FailingCase> failures,
                                                      const v1::Result& whole) {
  std::ranges::stable_sort(failures, {}, [&](const FailingCase& failing) {
    return std::ranges::find(whole.fallbacks(), failing.op(), &v1::Fallback::op) -
           whole.fallbacks().begin();
  });
  std::ranges::stable_partition(failures, [&](const FailingCase& failing) {
    return whole.fallbacks().empty() ? FailAlike(failing.result, whole)
                                     : IsFinding(failing.result.verdict());
  });
  std::vector<std::vector<FailingCase>> groups;
  for (const FailingCase& failing : failures) {
    const auto group =
        std::ranges::find(groups, failing.op(), [](auto& each) { return each[0].op(); });
    group == groups.end() ? groups.push_back({failing}) : group->push_back(failing);
  }
  return groups;
}

size_t CountLiveNodes(const Revision& revision) {
  return std::ranges::count(revision.model().nodes(), false, &v1::Node::folded);
}

std::map<std::string, uint64_t> OperationsByNode(const Revision& revision) {
  std::map<std::string, uint64_t> by_node;
  for (const v1::Node& node : revision.model().nodes()) by_node[node.path()] = node.operations();
  return by_node;
}

uint64_t CountAllOperations(const Revision& revision) {
  return std::ranges::fold_left(OperationsByNode(revision) | std::views::values, uint64_t{0},
                                std::plus());
}

std::string PathOfCulpritNode(const v1::Culprit& culprit, int index, const v1::Model& model) {
  // A conversion may add nodes, and it keeps the names of the others.
  const auto named = std::ranges::find(model.nodes(), culprit.nodes(index), &v1::Node::name);
  return culprit.nodes(index).empty() || named == model.nodes().end() ? culprit.paths(index)
                                                                      : named->path();
}

v1::Change DescribeStep(const KeptStep& kept) {
  v1::Change change;
  change.set_rewrite(kept.applied.step().rewrite());
  change.set_description(FindRewrite(change.rewrite())->summary);
  for (const v1::Node& node : kept.applied.nodes()) {
    change.add_ops(node.op());
    change.add_nodes(node.name());
  }
  *change.mutable_cause() = kept.cause;
  *change.mutable_narrowings() = kept.applied.narrowings();
  return change;
}

}  // namespace opgrid
