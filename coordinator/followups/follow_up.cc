#include "coordinator/followups/follow_up.h"

#include <array>

namespace opgrid {
namespace {

constexpr auto kFollowUps = std::to_array<FollowUp>({
    ExcuseInvalidModel,
    SeekSecondOpinion,
});

}  // namespace

Expected<std::optional<v1::Result>> Conclude(Cell cell, const FollowUpContext& context) {
  std::optional<v1::Result> first = context.replay.Ask(cell.toolchain, cell.trial);
  if (!first) return std::nullopt;
  cell.result = *std::move(first);
  for (const FollowUp follow_up : kFollowUps) {
    if (TRY(follow_up(cell, context)) == Standing::kWaiting) return std::nullopt;
  }
  return std::move(cell.result);
}

}  // namespace opgrid
