#include "coordinator/runs/provisioner.h"

#include <algorithm>
#include <vector>

#include "shared/base/units.h"

namespace opgrid {

Expected<> PinSupply(Farm& farm, const std::string& run, const std::string& pool,
                     const Supply& supply) {
  TRY(farm.runs.Pin(run, pool, *supply.ready));
  if (supply.disagreement.empty()) return {};
  return farm.runs.NoteDisagreement(run, supply.ready->toolchain(), supply.disagreement);
}

Expected<bool> Provisioner::Review(const StoredRun& stored, const v1::Submission& submission,
                                   const std::set<std::string>& toolchains, Clock::time_point now) {
  const auto roster = TRY(farm_.workers.CurrentRoster());
  const std::string& run = stored.run.id();
  const std::string& pool = submission.pool();
  const auto has_workers = [&](const std::string& toolchain) {
    const Supply supply = FindSupply(roster->workers, pool, toolchain, "");
    return supply.ready != nullptr || supply.coming || !supply.fault.empty();
  };
  bool changed = false;
  for (const std::string& toolchain : toolchains) {
    const bool is_pinned = stored.columns.contains(toolchain);
    v1::ToolchainProgress progress;
    if (is_pinned) progress = stored.columns.at(toolchain).progress;
    progress.set_toolchain(toolchain);
    const Supply supply = FindSupply(roster->workers, pool, toolchain, progress.fingerprint());
    const bool is_served =
        supply.ready != nullptr || supply.is_resting || (supply.coming && supply.best == nullptr);
    const Clock::duration waited = NoteWait(progress, is_served, now);
    if (is_served) {
      const bool has_news = progress.disagreement().empty() && !supply.disagreement.empty();
      if (supply.ready == nullptr || (is_pinned && !has_news)) continue;
      TRY(PinSupply(farm_, run, pool, supply));
    } else if (supply.best != nullptr && !supply.is_sick && progress.restarts() < kMostRestarts) {
      // The workers of the old fingerprint may only be restarting.
      if (waited < std::min(farm_.settings.lease, farm_.settings.patience)) continue;
      TRY(farm_.runs.RestartColumn(run, pool, progress.fingerprint(), *supply.best));
      waits_.erase(toolchain);
    } else if (const auto reason = ReasonToAbandon(progress, supply, waited)) {
      TRY(farm_.runs.Abandon(run, toolchain, *reason));
    } else {
      // One that only a follow-up wants holds up the run only if its workers may be restarting.
      if (is_pinned || !supply.fault.empty() ||
          std::ranges::contains(submission.toolchains(), toolchain) ||
          std::ranges::none_of(submission.toolchains(), has_workers)) {
        continue;
      }
      TRY(farm_.runs.Abandon(run, toolchain, "no worker offers " + toolchain));
    }
    changed = true;
  }
  return changed;
}

Provisioner::Clock::duration Provisioner::NoteWait(const v1::ToolchainProgress& progress,
                                                   bool is_served, Clock::time_point now) {
  Wait& wait = waits_[progress.toolchain()];
  if (wait.done != progress.done()) wait = {.done = progress.done()};
  const Clock::duration waited = wait.earlier + (now - wait.since.value_or(now));
  wait.earlier = waited;
  wait.since = is_served ? std::nullopt : std::optional(now);
  return waited;
}

std::optional<std::string> Provisioner::ReasonToAbandon(const v1::ToolchainProgress& progress,
                                                        const Supply& supply,
                                                        Clock::duration waited) const {
  const std::string& toolchain = progress.toolchain();
  // Another version must not answer for a sick one, which may be the very upgrade under test.
  if (supply.best != nullptr && !supply.is_sick) {
    return std::format("{} changed during the run, more than {} times", toolchain, kMostRestarts);
  }
  const bool has_run_out = waited >= farm_.settings.patience;
  if (!supply.fault.empty()) {
    const bool was_never_fit = progress.fingerprint().empty() && waited >= kPatienceWithUnfit;
    if (has_run_out || was_never_fit || supply.is_hopeless) return supply.fault;
  } else if (has_run_out) {
    return std::format("no worker offered {} for {}{}", toolchain,
                       FormatDuration(farm_.settings.patience), supply.hint);
  }
  return std::nullopt;
}

}  // namespace opgrid
