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
  /// The offer that the run would choose if it had pinned none.
  const v1::Offer* best = nullptr;
  /// A worker is running the control, and may be ready soon.
  bool coming = false;
  /// Why a worker has withdrawn it.
  std::string fault;
  /// A worker has withdrawn the pinned fingerprint, so that is sick and has not changed.
  bool is_sick = false;
  /// A worker has withdrawn it only for a rest after errors. Those use up the jobs' attempts, so
  /// the run is getting nearer to its end.
  bool is_resting = false;
  /// Every worker that has withdrawn it has given up.
  bool is_hopeless = false;
  /// Names the workers, if they offer several fingerprints.
  std::string disagreement;
  /// Continues "no worker offers it", if only other pools have it.
  std::string hint;
};

/// `pinned` is the fingerprint that the run is bound to, or empty. The result points into
/// `workers`.
Supply FindSupply(const std::vector<v1::Worker>& workers, std::string_view pool,
                  std::string_view toolchain, std::string_view pinned);

}  // namespace opgrid
