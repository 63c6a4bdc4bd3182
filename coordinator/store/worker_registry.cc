#include "coordinator/store/worker_registry.h"

namespace opgrid {

Expected<bool> WorkerRegistry::Register(const v1::Worker& worker) {
  const Reply changed =
      TRY(state_.Apply("register_worker", {worker.id(), worker.SerializeAsString(),
                                           std::to_string(lifetime_.count())}));
  return changed.integer != 0;
}

Expected<> WorkerRegistry::Remove(const std::string& id) {
  return state_.Change("remove_worker", {id});
}

Expected<std::vector<v1::Offer>> WorkerRegistry::Offers(const std::string& pool) {
  std::vector<v1::Offer> offers;
  for (const std::string& stored : Texts(TRY(state_.Apply("list_workers")))) {
    const auto worker = TRY(ParseStored<v1::Worker>(stored));
    if (worker.pool() == pool) offers.append_range(worker.offers());
  }
  return offers;
}

}  // namespace opgrid
