#include "coordinator/store/worker_registry.h"

#include "shared/base/digest.h"

namespace opgrid {

Expected<> WorkerRegistry::Register(const v1::Worker& worker) {
  Hasher offers;
  offers.AddField(worker.pool());
  for (const v1::Offer& offer : worker.offers()) offers.AddField(offer.SerializeAsString());
  return state_.Change("register_worker", {worker.id(), worker.SerializeAsString(), offers.Finish(),
                                           std::to_string(lifetime_.count())});
}

Expected<> WorkerRegistry::Remove(const std::string& id) {
  return state_.Change("remove_worker", {id});
}

Expected<std::vector<v1::Worker>> WorkerRegistry::List() {
  std::vector<v1::Worker> workers;
  for (const std::string& stored : Texts(TRY(state_.Apply("list_workers")))) {
    workers.push_back(TRY(ParseStored<v1::Worker>(stored)));
  }
  return workers;
}

Expected<std::vector<v1::Offer>> WorkerRegistry::Offers(const std::string& pool) {
  std::vector<v1::Offer> offers;
  const std::shared_ptr<const Roster> roster = TRY(CurrentRoster());
  for (const v1::Worker& worker : roster->workers) {
    if (worker.pool() == pool) offers.append_range(worker.offers());
  }
  return offers;
}

Expected<std::shared_ptr<const WorkerRegistry::Roster>> WorkerRegistry::CurrentRoster() {
  std::unique_lock lock(mutex_);
  std::shared_ptr<const Roster> known = roster_;
  lock.unlock();
  const Reply reply = TRY(state_.Apply("list_offers", {known->version}));
  if (reply.elements[0].text == known->version) return known;

  auto roster = std::make_shared<Roster>(reply.elements[0].text);
  for (const Reply& worker : reply.elements[1].elements) {
    roster->workers.push_back(TRY(ParseStored<v1::Worker>(worker.text)));
  }
  lock.lock();
  return roster_ = std::move(roster);
}

}  // namespace opgrid
