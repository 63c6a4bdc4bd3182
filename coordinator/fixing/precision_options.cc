#include "coordinator/fixing/precision_options.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "coordinator/followups/error_tracing.h"
#include "coordinator/followups/questions.h"
#include "coordinator/followups/verdict_follow_ups.h"
#include "shared/base/text.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

/// By each node's path in the model as the toolchain gets it, which may have been converted.
using Operations = std::map<std::string, uint64_t>;

Eventually<Operations> CountOperations(FixContext& fix, const Revision& revision) {
  if (revision.trial == revision.model().trial()) return OperationsByNode(revision);
  const Revised converted = TRY(fix.Rewrite(revision.trial, {}));
  return converted ? OperationsByNode(*converted) : Operations();
}

uint64_t SumOperations(const Operations& operations, const auto& counts) {
  uint64_t sum = 0;
  for (const auto& [path, count] : operations) sum += counts(path) ? count : 0;
  return sum;
}

/// Ever larger sets of nodes. Each adds the tensor that removes most error for its arithmetic.
std::vector<WideNodes> ListWidenings(const v1::ErrorTrace& trace, const Operations& operations) {
  // A light layer still costs two conversions.
  constexpr double kLeastCost = 0.005;
  const auto all = static_cast<double>(1 + SumOperations(operations, [](auto&) { return true; }));
  std::vector<std::pair<double, WideNodes>> left;
  for (const uint32_t suspect : trace.suspects()) {
    left.emplace_back(trace.nodes(static_cast<int>(suspect)).effect(), NodesAround(trace, suspect));
  }
  std::vector<WideNodes> widenings;
  WideNodes wide;
  const auto worth = [&](const std::pair<double, WideNodes>& each) {
    double cost = kLeastCost;
    for (const std::string& path : each.second | std::views::keys) {
      if (!wide.contains(path) && operations.contains(path))
        cost += static_cast<double>(operations.at(path)) / all;
    }
    // Errors add up as squares.
    return each.first * each.first / cost;
  };
  while (!left.empty()) {
    const auto best = std::ranges::max_element(left, {}, worth);
    const size_t before = wide.size();
    wide.insert_range(best->second);
    left.erase(best);
    if (wide.size() > before) widenings.push_back(wide);
  }
  return widenings;
}

Eventually<std::optional<PrecisionOptions>> Widen(FixContext& fix, const Revision& revision,
                                                  const OptionsJudge& judge) {
  fix.NoteActivity("to trace the error");
  Cell cell{fix.toolchain(), nullptr, &revision.model(), revision.trial, revision.whole};
  TRY(FocusOnWorstSample(cell, fix.run()));
  const v1::Derived traced = TRY(AskForTrace(cell, fix.run()));
  const Operations operations = TRY(CountOperations(fix, revision));
  const std::vector<WideNodes> widenings = ListWidenings(traced.trace(), operations);
  const v1::Abilities abilities = fix.run().answers.AbilitiesOf(fix.toolchain());

  // The count of widenings doubles until it works, and is then bisected.
  std::optional<PrecisionOptions> found;
  size_t fails = 0;
  size_t works = widenings.size() + 1;
  while (fails + 1 < works) {
    const size_t count =
        found ? (fails + works) / 2 : std::clamp<size_t>(2 * fails, 1, widenings.size());
    const WideNodes& nodes = widenings[count - 1];
    fix.NoteActivity("16 bits for " + Count(nodes.size(), "node"));
    PrecisionOptions tried;
    *tried.options.Add() = WideningOption(nodes, abilities);
    tried.result = TRY(judge(tried.options));
    if (Works(tried.result.verdict())) {
      tried.widened_operations =
          SumOperations(operations, [&](auto& path) { return nodes.contains(path); });
      found = std::move(tried);
      works = count;
    } else {
      fails = count;
    }
  }
  return found;
}

}  // namespace

Eventually<std::optional<PrecisionOptions>> FindPrecisionOptions(FixContext& fix,
                                                                 const Revision& revision,
                                                                 const OptionsJudge& judge) {
  const v1::Abilities abilities = fix.run().answers.AbilitiesOf(fix.toolchain());
  fix.NoteActivity("the toolchain's ways to calibrate");
  for (const v1::ToolOption& option : abilities.options_for_precision()) {
    PrecisionOptions tried;
    *tried.options.Add() = option;
    tried.result = TRY(judge(tried.options));
    if (Works(tried.result.verdict())) return tried;
  }
  if (abilities.widening_option().empty()) return std::nullopt;
  return Widen(fix, revision, judge);
}

Eventually<bool> LosesInLastConcat(FixContext& fix, const Revision& revision) {
  constexpr double kMostInATail = 0.03;
  const v1::Culprit& culprit = revision.whole.culprit();
  if (culprit.ops_size() != 1 || culprit.ops(0) != "Concat") return false;
  v1::Derivation request;
  request.set_trial(revision.trial);
  request.mutable_survey();
  const v1::Outline outline = TRY(DeriveOrFail(request, fix.run())).outline();
  std::set<std::string> tail = {culprit.paths(0)};
  for (const v1::OutlineNode& node : outline.nodes()) {
    const auto is_in_tail = [&](uint32_t source) {
      return tail.contains(outline.nodes(static_cast<int>(source)).path());
    };
    if (std::ranges::any_of(node.sources(), is_in_tail)) tail.insert(node.path());
  }
  const Operations operations = TRY(CountOperations(fix, revision));
  const auto all = static_cast<double>(SumOperations(operations, [](auto&) { return true; }));
  return static_cast<double>(SumOperations(operations, [&](auto& path) {
           return path != culprit.paths(0) && tail.contains(path);
         })) <= kMostInATail * all;
}

}  // namespace opgrid
