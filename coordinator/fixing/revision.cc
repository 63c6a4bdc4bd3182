#include "coordinator/fixing/revision.h"

#include <algorithm>
#include <ranges>

#include "shared/base/text.h"
#include "shared/results/samples.h"
#include "shared/results/symptom.h"
#include "shared/results/verdict.h"
#include "shared/rewrites/catalog.h"

namespace opgrid {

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
  std::ranges::stable_partition(
      failures, [&](const FailingCase& failing) { return FailAlike(failing.result, whole); });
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
  std::map<std::string_view, uint64_t> by_case;
  for (const v1::Case& one : revision.plan.cases()) by_case[one.id()] = one.operations();
  std::map<std::string, uint64_t> by_node;
  for (const v1::Node& node : revision.model().nodes())
    by_node[node.path()] = by_case[node.case_id()];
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
