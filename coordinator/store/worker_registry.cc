#include "coordinator/store/worker_registry.h"

#include <algorithm>
#include <tuple>

#include "coordinator/store/job_queue.h"
#include "shared/base/digest.h"

namespace opgrid {

Expected<> WorkerRegistry::Register(const v1::Worker& worker) {
  Hasher offers;
  offers.AddField(worker.pool());
  std::string queues;
  for (const v1::Offer& offer : worker.offers()) {
    offers.AddField(offer.SerializeAsString());
    if (!offer.has_fingerprint()) continue;
    queues += QueueName{worker.pool(), offer.toolchain(), offer.fingerprint()}.Key() + " ";
  }
  return state_.Change("register_worker", {worker.id(), worker.SerializeAsString(), offers.Finish(),
                                           queues, std::to_string(lifetime_.count())});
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

Expected<v1::ListWorkersResponse> WorkerRegistry::Describe() {
  v1::ListWorkersResponse list;
  for (v1::Worker& worker : TRY(List())) {
    v1::WorkerStatus& status = *list.add_workers();
    *status.mutable_worker() = std::move(worker);
    for (const std::string& toolchain :
         Texts(TRY(state_.Apply("list_leases", {status.worker().id()})))) {
      ++(*status.mutable_jobs())[toolchain];
    }
  }
  std::ranges::sort(*list.mutable_workers(), {}, [](const v1::WorkerStatus& status) {
    return std::tie(status.worker().pool(), status.worker().host(), status.worker().id());
  });
  return list;
}

}  // namespace opgrid
