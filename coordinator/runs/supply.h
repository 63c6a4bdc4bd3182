#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "opgrid/v1/worker.pb.h"

namespace opgrid {

/// What a pool of workers can do for one toolchain of a run.
struct Supply {
  /// An offer that can take its jobs now.
  const v1::Offer* ready = nullptr;
  /// A worker is running the control, and may be ready soon.
  bool coming = false;
  /// A worker has the toolchain, but under another fingerprint than the pinned one.
  bool changed = false;
  /// Why a worker failed the control.
  std::string fault;
};

/// `pinned` is the fingerprint that the run is bound to, or empty.
Supply FindSupply(const std::vector<v1::Offer>& offers, std::string_view toolchain,
                  std::string_view pinned);

}  // namespace opgrid
