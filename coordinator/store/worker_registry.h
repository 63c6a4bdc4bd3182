#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "coordinator/store/state.h"
#include "opgrid/v1/farm_service.pb.h"
#include "opgrid/v1/worker.pb.h"
#include "shared/base/error.h"

namespace opgrid {

class WorkerRegistry {
 public:
  /// A worker is forgotten when it has been silent for `lifetime`.
  WorkerRegistry(State& state, std::chrono::milliseconds lifetime)
      : state_(state), lifetime_(lifetime) {}

  Expected<> Register(const v1::Worker& worker);
  Expected<> Remove(const std::string& id);

  /// The live workers, as they last described themselves.
  Expected<std::vector<v1::Worker>> List();
  /// The same, sorted, with the jobs that each holds.
  Expected<v1::ListWorkersResponse> Describe();

  /// The workers as they were when their offers last changed.
  struct Roster {
    std::string version;
    std::vector<v1::Worker> workers;
  };

  /// Every run asks twice a second, so the workers are fetched only after a change.
  Expected<std::shared_ptr<const Roster>> CurrentRoster();

 private:
  State& state_;
  const std::chrono::milliseconds lifetime_;
  std::mutex mutex_;
  std::shared_ptr<const Roster> roster_ = std::make_shared<Roster>();
};

}  // namespace opgrid
