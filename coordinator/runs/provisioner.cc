#include "coordinator/runs/provisioner.h"

#include <algorithm>
#include <vector>

#include "shared/base/units.h"

namespace opgrid {

Expected<bool> Provisioner::Review(const StoredRun& stored, const v1::Submission& submission,
                                   const std::set<std::string>& toolchains, Clock::time_point now) {
  const std::vector<v1::Offer> offers = TRY(farm_.workers.Offers(submission.pool()));
  const auto is_submitted = [&](const std::string& toolchain) {
    return std::ranges::contains(submission.toolchains(), toolchain);
  };
  const bool has_workers = std::ranges::any_of(offers, is_submitted, &v1::Offer::toolchain);
  bool changed = false;
  for (const std::string& toolchain : toolchains) {
    const auto column = stored.columns.find(toolchain);
    const bool is_pinned = column != stored.columns.end();
    const Supply supply =
        FindSupply(offers, toolchain, is_pinned ? column->second.progress.fingerprint() : "");
    if (supply.ready != nullptr || supply.coming) {
      unserved_since_.erase(toolchain);
      if (is_pinned || supply.ready == nullptr) continue;
      TRY(farm_.runs.Pin(stored.run.id(), submission.pool(), *supply.ready));
      changed = true;
      continue;
    }
    // One that only a follow-up wants holds up the run only if its workers may just be restarting.
    const bool is_worth_waiting_for = is_submitted(toolchain) || is_pinned || !has_workers;
    if (const auto reason = ReasonToAbandon(toolchain, supply, is_worth_waiting_for, now)) {
      TRY(farm_.runs.Abandon(stored.run.id(), toolchain, *reason));
      changed = true;
    }
  }
  return changed;
}

std::optional<std::string> Provisioner::ReasonToAbandon(const std::string& toolchain,
                                                        const Supply& supply,
                                                        bool is_worth_waiting_for,
                                                        Clock::time_point now) {
  if (!supply.fault.empty()) return supply.fault;
  if (!is_worth_waiting_for) return std::format("no worker offers {}", toolchain);
  const Clock::time_point since = unserved_since_.try_emplace(toolchain, now).first->second;
  if (now - since < farm_.settings.patience) return std::nullopt;
  if (supply.changed) return std::format("{} changed during the run; submit again", toolchain);
  return std::format("no worker offered {} for {}", toolchain,
                     FormatDuration(farm_.settings.patience));
}

}  // namespace opgrid
