#include "worker/leasing/worker.h"

#include <google/protobuf/util/time_util.h>
#include <sys/utsname.h>

#include <thread>

#include "shared/base/digest.h"
#include "shared/base/text.h"
#include "shared/process/stop_signals.h"
#include "shared/program/complaint.h"
#include "worker/leasing/job_client.h"
#include "worker/leasing/leftovers.h"
#include "worker/leasing/slot.h"

namespace opgrid {
namespace {

using namespace std::chrono_literals;

constexpr auto kReviewInterval = 10s;
constexpr auto kReconnectInterval = 200ms;
constexpr auto kHeartbeatTimeout = 5s;

v1::HeartbeatRequest MakeHeartbeat(WorkerState& state) {
  utsname machine{};
  uname(&machine);
  v1::HeartbeatRequest request;
  v1::Worker& worker = *request.mutable_worker();
  worker.set_id(state.worker);
  worker.set_host(ValidUtf8(machine.nodename));
  worker.set_pool(state.pool);
  for (Station& station : state.stations) *worker.add_offers() = station.Offer();
  for (std::string& token : state.leases.Tokens()) request.add_tokens(std::move(token));
  return request;
}

void KeepBeating(WorkerState& state, const std::stop_token& stop) {
  Complaint complaint("heartbeat");
  while (!stop.stop_requested()) {
    const uint64_t seen = state.offers_changed.Seen();
    const auto response = SendHeartbeat(state.coordinator, MakeHeartbeat(state), kHeartbeatTimeout);
    Station::Clock::time_point next = Station::Clock::now() + kReconnectInterval;
    if (complaint.Note(response)) {
      for (const std::string& token : response->lost_tokens()) state.leases.Drop(token);
      const std::chrono::milliseconds lease(
          google::protobuf::util::TimeUtil::DurationToMilliseconds(response->lease()));
      next = Station::Clock::now() + lease / 4;
    }
    while (!stop.stop_requested() && state.offers_changed.Seen() == seen &&
           Station::Clock::now() < next) {
      state.offers_changed.WaitPast(seen, stop, next - Station::Clock::now());
    }
  }
  v1::HeartbeatRequest farewell = MakeHeartbeat(state);
  farewell.set_leaving(true);
  // Unheard, the worker is forgotten when its lease period has passed.
  std::ignore = SendHeartbeat(state.coordinator, farewell, kHeartbeatTimeout);
}

void KeepReviewing(Station& station, bool trust, const std::stop_token& stop) {
  do {
    station.Review(Station::Clock::now(), std::exchange(trust, false), stop);
  } while (SleepFor(kReviewInterval, stop));
}

}  // namespace

Expected<> RunWorker(const WorkerSettings& settings, const std::stop_token& stop) {
  const bool uses_docker = std::ranges::any_of(
      settings.toolchains, [](const Toolchain& toolchain) { return !toolchain.image().empty(); });
  const WorkerScratch scratch = TRY(ClaimScratch(settings.home / "scratch", uses_docker));

  WorkerState state{.worker = RandomHex(12),
                    .pool = settings.pool,
                    .coordinator = TRY(Connect(settings.server)),
                    .blobs = TRY(BlobStore::Open(settings.home / "blobs"))};
  const auto add_station = [&](const Toolchain& toolchain) {
    state.stations.emplace_back(Bench{toolchain, state.blobs, scratch.folder.path()},
                                state.offers_changed);
  };
  std::ranges::for_each(settings.toolchains, add_station);
  if (settings.second_opinion) add_station(*settings.second_opinion);

  // It is joined last, so that leases are renewed until the slots have handed them back.
  const std::jthread heartbeat([&](const std::stop_token& own) { KeepBeating(state, own); });
  const std::stop_callback drop_jobs(stop, [&] { state.leases.DropAll(); });
  std::vector<std::jthread> threads;
  threads.reserve(state.stations.size() + settings.jobs);
  for (size_t index = 0; index < state.stations.size(); ++index) {
    threads.emplace_back(KeepReviewing, std::ref(state.stations[index]),
                         index >= settings.toolchains.size(), stop);
  }
  for (size_t slot = 0; slot < settings.jobs; ++slot) {
    threads.emplace_back(RunSlot, std::ref(state), slot % settings.toolchains.size(), stop);
  }
  return {};
}

}  // namespace opgrid
