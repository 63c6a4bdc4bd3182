#include "coordinator/runs/supply.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "shared/base/lists.h"
#include "shared/base/user_news.h"

namespace opgrid {
namespace {

constexpr size_t kMostNamedWorkers = 3;

/// The workers that have one fingerprint.
struct Agreeing {
  const v1::Offer* offer = nullptr;
  std::vector<const v1::Worker*> workers;
};

using ByFingerprint = std::map<std::string_view, Agreeing>;

std::string DescribeDisagreement(const ByFingerprint& groups, const v1::Offer& chosen) {
  const auto name = [](const v1::Worker* worker) {
    return std::format("{} on {}", worker->id(), worker->host());
  };
  std::vector<std::string> sides;
  for (const auto& [fingerprint, group] : groups) {
    sides.push_back(
        std::format("{:.12} ({})", fingerprint,
                    JoinFirst(std::views::transform(group.workers, name), kMostNamedWorkers)));
  }
  return std::format(
      "workers disagree about {}: they have the fingerprints {}. This run uses {:.12}",
      chosen.toolchain(), JoinFirst(sides, 2 * kMostNamedWorkers), chosen.fingerprint());
}

std::string DescribePool(std::string_view pool) {
  return pool.empty() ? "without a pool" : std::format("in the pool '{}'", pool);
}

}  // namespace

Supply FindSupply(const std::vector<v1::Worker>& workers, std::string_view pool,
                  std::string_view toolchain, std::string_view pinned) {
  Supply supply;
  ByFingerprint groups;
  std::set<std::string> other_pools;
  for (const v1::Worker& worker : workers) {
    const auto offer = std::ranges::find(worker.offers(), toolchain, &v1::Offer::toolchain);
    if (offer == worker.offers().end()) continue;
    if (worker.pool() != pool) {
      if (!worker.pool().starts_with(kOwnWorkerPool))
        other_pools.insert(DescribePool(worker.pool()));
    } else if (offer->has_fault()) {
      supply.is_hopeless = offer->gave_up() && (supply.fault.empty() || supply.is_hopeless);
      supply.fault = offer->fault();
      const bool was_pinned = !pinned.empty() && offer->withdrawn_fingerprint() == pinned;
      supply.is_sick |= was_pinned;
      supply.is_resting |= offer->resting() && (was_pinned || pinned.empty());
    } else if (offer->has_fingerprint()) {
      groups[offer->fingerprint()].offer = &*offer;
      groups[offer->fingerprint()].workers.push_back(&worker);
    } else {
      supply.coming = true;
    }
  }
  if (groups.empty()) {
    if (other_pools.empty() || !supply.fault.empty()) return supply;
    supply.hint =
        std::format(" {}, only {}", DescribePool(pool), JoinFirst(other_pools, kMostNamedWorkers));
    return supply;
  }
  // While a farm is being upgraded, the fingerprint with the most workers serves best. A tie goes
  // to the lowest, so that the choice does not depend on the order of the workers.
  supply.best = std::ranges::max_element(groups, {}, [](const auto& group) {
                  return group.second.workers.size();
                })->second.offer;
  if (pinned.empty()) supply.ready = supply.best;
  if (groups.contains(pinned)) supply.ready = groups.at(pinned).offer;
  if (groups.size() > 1 && supply.ready != nullptr) {
    supply.disagreement = DescribeDisagreement(groups, *supply.ready);
  }
  return supply;
}

}  // namespace opgrid
