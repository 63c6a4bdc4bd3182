#include "coordinator/followups/error_tracing.h"

#include <algorithm>
#include <format>
#include <ranges>

#include "coordinator/followups/questions.h"
#include "shared/base/text.h"
#include "shared/results/verdict.h"

namespace opgrid {

Eventually<v1::Derived> AskForTrace(const Cell& cell, const FollowUpContext& context) {
  constexpr size_t kLongestReason = 200;
  v1::Derivation request;
  request.set_trial(cell.trial);
  request.mutable_tapping();
  Attempt tapped = TRY(TryDerived(cell.toolchain, request, context));
  if (tapped.derived.has_obstacle()) return tapped.derived;
  if (tapped.result.kept().empty()) {
    tapped.derived.set_obstacle(std::format(
        "with its inner tensors as outputs, it is {}: {}", WordFor(tapped.result.verdict()),
        Shorten(Printable(tapped.result.message()), kLongestReason)));
    return tapped.derived;
  }
  request.mutable_tracing()->set_precision(context.answers.AbilitiesOf(cell.toolchain).precision());
  *request.mutable_tracing()->mutable_values() = tapped.result.kept(0).values();
  v1::Derived traced = TRY(context.answers.Derive(request));
  if (traced.has_failure()) traced.set_obstacle(std::string(traced.failure()));
  return traced;
}

WideNodes NodesAround(const v1::ErrorTrace& trace, uint32_t entry) {
  WideNodes nodes;
  for (const auto& [index, each] : std::views::enumerate(trace.nodes())) {
    if (std::cmp_not_equal(index, entry) && !std::ranges::contains(each.sources(), entry)) continue;
    for (const v1::SpannedNode& node : each.span()) nodes[node.path()] = node.tensor();
  }
  return nodes;
}

v1::ToolOption WideningOption(const WideNodes& nodes, const v1::Abilities& abilities) {
  v1::ToolOption option;
  option.set_name(abilities.widening_option());
  const auto tensors = nodes | std::views::values;
  option.mutable_tensors()->mutable_words()->Assign(tensors.begin(), tensors.end());
  return option;
}

Eventually<v1::Result> RunWidened(const Cell& cell, const WideNodes& nodes,
                                  const FollowUpContext& context) {
  auto trial = TRY(context.blobs.ReadMessage<v1::Trial>(cell.trial));
  const v1::ToolOption option = WideningOption(nodes, context.answers.AbilitiesOf(cell.toolchain));
  google::protobuf::erase_if(*trial.mutable_options(), [&](const v1::ToolOption& old) {
    return old.name() == option.name();
  });
  *trial.add_options() = option;
  return context.answers.Run(cell.toolchain, TRY(context.blobs.PutMessage(trial)));
}

}  // namespace opgrid
