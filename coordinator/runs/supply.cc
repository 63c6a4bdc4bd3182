#include "coordinator/runs/supply.h"

#include <map>

namespace opgrid {

Supply FindSupply(const std::vector<v1::Offer>& offers, std::string_view toolchain,
                  std::string_view pinned) {
  Supply supply;
  std::map<std::string_view, int> workers_by_fingerprint;
  int most_workers = 0;
  for (const v1::Offer& offer : offers) {
    if (offer.toolchain() != toolchain) continue;
    if (offer.has_fault()) {
      supply.fault = offer.fault();
    } else if (!offer.has_fingerprint()) {
      supply.coming = true;
    } else if (!pinned.empty() && offer.fingerprint() != pinned) {
      supply.changed = true;
    } else {
      // While a farm is being upgraded, the fingerprint with the most workers serves best.
      if (const int workers = ++workers_by_fingerprint[offer.fingerprint()];
          workers > most_workers) {
        most_workers = workers;
        supply.ready = &offer;
      }
    }
  }
  return supply;
}

}  // namespace opgrid
