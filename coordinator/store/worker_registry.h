#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "coordinator/store/state.h"
#include "opgrid/v1/worker.pb.h"
#include "shared/base/error.h"

namespace opgrid {

class WorkerRegistry {
 public:
  /// A worker is forgotten when it has been silent for `lifetime`.
  WorkerRegistry(State& state, std::chrono::milliseconds lifetime)
      : state_(state), lifetime_(lifetime) {}

  /// Returns whether the worker is new or has changed.
  Expected<bool> Register(const v1::Worker& worker);
  Expected<> Remove(const std::string& id);

  /// What the live workers of a pool offer.
  Expected<std::vector<v1::Offer>> Offers(const std::string& pool);

 private:
  State& state_;
  const std::chrono::milliseconds lifetime_;
};

}  // namespace opgrid
