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

/// A share of the arithmetic. A node with less is light, and still costs two conversions.
constexpr double kLightShare = 0.005;

/// Nodes that may get 16 bits together, and the squared error that this is likely to remove.
struct Widening {
  WideNodes nodes;
  double gain;
};

/// For each tensor: the light nodes around it, then its own layer too, and then its readers too.
std::vector<Widening> ListChoices(const v1::ErrorTrace& trace,
                                  const std::function<double(const std::string&)>& share_of) {
  std::vector<Widening> choices;
  for (const uint32_t suspect : trace.suspects()) {
    const v1::NodeError& entry = trace.nodes(static_cast<int>(suspect));
    std::vector<WideNodes> steps(3, NodesAround(trace, suspect));
    std::erase_if(steps[0], [&](const auto& node) { return share_of(node.first) > kLightShare; });
    steps[1] = steps[0];
    for (const v1::SpannedNode& node : entry.span()) steps[1][node.path()] = node.tensor();
    // The tensor keeps 8 bits for as long as its own layer has them.
    const double gain = entry.effect() * entry.effect();
    choices.push_back({steps[0], gain / 4});
    choices.push_back({steps[1], steps[1] == steps[2] ? gain : gain / 2});
    choices.push_back({steps[2], gain / 2});
  }
  return choices;
}

/// Ever larger sets of nodes. Each adds the choice that removes most error for its arithmetic.
std::vector<WideNodes> ListWidenings(const v1::ErrorTrace& trace, const Operations& operations) {
  const auto all = static_cast<double>(1 + SumOperations(operations, [](auto&) { return true; }));
  const auto share_of = [&](const std::string& path) {
    return operations.contains(path) ? static_cast<double>(operations.at(path)) / all : 0;
  };
  std::vector<WideNodes> widenings;
  WideNodes wide;
  const auto worth = [&](const Widening& choice) {
    double cost = kLightShare;
    for (const std::string& path : choice.nodes | std::views::keys)
      cost += wide.contains(path) ? 0 : share_of(path);
    return choice.gain / cost;
  };
  for (std::vector<Widening> left = ListChoices(trace, share_of); !left.empty();) {
    const auto best = std::ranges::max_element(left, {}, worth);
    const size_t before = wide.size();
    wide.insert_range(best->nodes);
    left.erase(best);
    if (wide.size() > before) widenings.push_back(wide);
  }
  return widenings;
}

Eventually<std::optional<PrecisionOptions>> Widen(FixContext& fix, const Revision& revision,
                                                  const OptionsJudge& judge) {
  v1::ErrorTrace trace = revision.whole.trace();
  // A part that is right on its own outputs has not been traced.
  if (trace.nodes().empty()) {
    Cell cell{fix.toolchain(), nullptr, &revision.model(), revision.trial, revision.whole};
    TRY(FocusOnWorstSample(cell, fix.run()));
    trace = TRY(AskForTrace(cell, fix.run())).trace();
  }
  const Operations operations = TRY(CountOperations(fix, revision));
  const std::vector<WideNodes> widenings = ListWidenings(trace, operations);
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
