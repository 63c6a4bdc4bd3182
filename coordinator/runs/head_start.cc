#include "coordinator/runs/head_start.h"

#include <ranges>
#include <vector>

#include "coordinator/runs/provisioner.h"

namespace opgrid {

Expected<> HeadStart::PinWhatIsReady() {
  if (std::ssize(queued_) == submission_.toolchains_size()) return {};
  const auto roster = TRY(farm_.workers.CurrentRoster());
  for (const std::string& toolchain : submission_.toolchains()) {
    const Supply supply = FindSupply(roster->workers, submission_.pool(), toolchain, "");
    if (supply.ready == nullptr || queued_.contains(toolchain)) continue;
    TRY(PinSupply(farm_, run_, submission_.pool(), supply));
    queued_[toolchain] = {};
  }
  return {};
}

Expected<> HeadStart::Queue(const v1::Plan& beginning) {
  TRY(PinWhatIsReady());
  if (queued_.empty()) return {};
  if (farm_.settings.sync) TRY(farm_.blobs.SyncAll());
  for (const auto& [toolchain, column] : TRY(farm_.runs.Load(run_)).columns) {
    if (!column.pinned || !queued_.contains(toolchain)) continue;
    Queued& queued = queued_[toolchain];
    std::vector<std::string> trials;
    for (const v1::Model& model : beginning.models() | std::views::drop(queued.models)) {
      if (!model.trial().empty()) trials.push_back(model.trial());
    }
    if (submission_.no_pack() || column.pinned->abilities().pack_size() <= 1) {
      trials.append_range(beginning.cases() | std::views::drop(queued.cases) |
                          std::views::transform(&v1::Case::trial));
    }
    TRY(farm_.queue.Enqueue(run_, toolchain, trials, !submission_.no_cache(),
                            submission_.recheck()));
    queued = {beginning.models_size(), beginning.cases_size()};
  }
  return {};
}

}  // namespace opgrid
