#include "worker/leasing/worker.h"

#include <google/protobuf/util/time_util.h>
#include <spdlog/spdlog.h>
#include <sys/utsname.h>

#include <thread>

#include "shared/base/digest.h"
#include "shared/base/text.h"
#include "shared/base/units.h"
#include "shared/base/user_news.h"
#include "shared/process/stop_signals.h"
#include "shared/process/subprocess.h"
#include "shared/program/complaint.h"
#include "worker/leasing/job_client.h"
#include "worker/leasing/leftovers.h"
#include "worker/leasing/slot.h"
#include "worker/leasing/worker_blobs.h"

namespace opgrid {
namespace {

using namespace std::chrono_literals;

// Until a review has seen a change, runs get the cached results of the old files.
constexpr auto kReviewInterval = 100ms;
constexpr auto kReconnectInterval = 200ms;
constexpr auto kHeartbeatTimeout = 5s;
constexpr auto kTimeToReport = 3s;

v1::HeartbeatRequest MakeHeartbeat(WorkerState& state) {
  utsname machine{};
  uname(&machine);
  v1::HeartbeatRequest request;
  v1::Worker& worker = *request.mutable_worker();
  worker.set_id(state.worker);
  worker.set_host(ValidUtf8(machine.nodename));
  worker.set_pool(state.pool);
  for (ToolchainHealth& health : state.toolchains) *worker.add_offers() = health.Offer();
  if (state.boards) {
    for (v1::Board& board : state.boards->Describe()) *worker.add_boards() = std::move(board);
  }
  for (std::string& token : state.leases.Tokens()) request.add_tokens(std::move(token));
  return request;
}

Expected<> KeepBeating(WorkerState& state, const std::stop_token& stop) {
  Complaint complaint("heartbeat");
  Complaint no_room("offering toolchains");
  while (!stop.stop_requested()) {
    const uint64_t seen = state.offers_changed.Seen();
    v1::HeartbeatRequest request = MakeHeartbeat(state);
    // Its slots take no jobs, and no run should wait for them for ever.
    if (const Expected<> room = state.blobs.CheckRoom(); !no_room.Note(room)) {
      for (v1::Offer& offer : *request.mutable_worker()->mutable_offers()) {
        // A run that has pinned this fingerprint must not move on to another.
        if (offer.has_fingerprint()) offer.set_withdrawn_fingerprint(offer.fingerprint());
        offer.set_fault(ValidUtf8("its worker " + room.error().message));
      }
    }
    const auto response = SendHeartbeat(state.coordinator, request, kHeartbeatTimeout);
    if (!response && response.error().kind == Error::Kind::kInvalid) TRY(response);
    ToolchainHealth::Clock::time_point next = ToolchainHealth::Clock::now() + kReconnectInterval;
    if (complaint.Note(response)) {
      for (const std::string& token : response->lost_tokens()) state.leases.Drop(token);
      const std::chrono::milliseconds lease(
          google::protobuf::util::TimeUtil::DurationToMilliseconds(response->lease()));
      next = ToolchainHealth::Clock::now() + lease / 4;
    }
    while (!stop.stop_requested() && state.offers_changed.Seen() == seen &&
           ToolchainHealth::Clock::now() < next) {
      state.offers_changed.WaitPast(seen, stop, next - ToolchainHealth::Clock::now());
    }
  }
  v1::HeartbeatRequest farewell = MakeHeartbeat(state);
  farewell.set_leaving(true);
  // Unheard, the worker is forgotten when its lease period has passed.
  std::ignore = SendHeartbeat(state.coordinator, farewell, kHeartbeatTimeout);
  return {};
}

ToolchainHealth::Check FirstCheck(const WorkerSettings& settings, size_t index) {
  using enum ToolchainHealth::Check;
  // That is the second opinion, which few runs need.
  if (index >= settings.toolchains.size()) return kNone;
  if (settings.expects_cached_results) return kControlUnlessPassedHere;
  // Tools that are worth packing for take seconds to start.
  const Toolchain& toolchain = settings.toolchains[index];
  const bool starts_slowly =
      toolchain.Abilities().pack_size() > 1 && toolchain.HasAdapter() && !toolchain.RunsOnBoard();
  const bool has_two_slots = settings.jobs > index + settings.toolchains.size();
  return settings.expects_cases && starts_slowly && has_two_slots ? kTwoControls : kControl;
}

void KeepReviewing(ToolchainHealth& health, ToolchainHealth::Check check,
                   const std::stop_token& stop) {
  do {
    health.Review(ToolchainHealth::Clock::now(),
                  std::exchange(check, ToolchainHealth::Check::kControl), stop);
  } while (SleepFor(kReviewInterval, stop));
}

/// Takes a draining worker through the later steps, unless it is `done` before.
void HastenShutdown(const std::stop_token& done, WorkerState& state,
                    std::chrono::milliseconds drain) {
  Shutdown& shutdown = state.shutdown;
  const std::stop_callback no_need(done, [&] { shutdown.halt.request_stop(); });
  SleepFor(drain, shutdown.halt.get_token());
  shutdown.halt.request_stop();
  SleepFor(kTimeToReport, done);
  shutdown.leave.request_stop();
}

/// Returns once the worker has been drained.
void RunSlots(WorkerState& state, const WorkerSettings& settings) {
  const std::stop_token drain = state.shutdown.drain.get_token();
  std::jthread timer;
  std::vector<std::jthread> threads;
  threads.reserve(state.toolchains.size() + settings.jobs);
  for (size_t index = 0; index < state.toolchains.size(); ++index) {
    threads.emplace_back(KeepReviewing, std::ref(state.toolchains[index]),
                         FirstCheck(settings, index), drain);
  }
  for (size_t slot = 0; slot < settings.jobs; ++slot) {
    threads.emplace_back(RunSlot, std::ref(state), slot % settings.toolchains.size());
  }
  SleepFor(kNoTimeout, drain);
  if (!state.leases.Tokens().empty() && !state.shutdown.halt.stop_requested()) {
    spdlog::info("finishing the running jobs, for up to {}; another signal hands them back now",
                 FormatDuration(settings.drain));
  }
  timer = std::jthread(HastenShutdown, std::ref(state), settings.drain);
}

}  // namespace

Expected<> RunWorker(const WorkerSettings& settings, const std::stop_token& stop,
                     const std::stop_token& hurry) {
  const bool uses_docker = std::ranges::any_of(
      settings.toolchains, [](const Toolchain& toolchain) { return !toolchain.image().empty(); });
  const WorkerScratch scratch = TRY(ClaimScratch(settings.home / "scratch", uses_docker));

  const WorkerBlobs blobs =
      TRY(OpenWorkerBlobs(settings.home, settings.server.address, settings.cache_bytes));
  WorkerState state{.worker = RandomHex(12),
                    .pool = settings.pool,
                    .coordinator = TRY(Connect(settings.server)),
                    .blobs = blobs.store};
  if (settings.open_boards)
    state.boards = settings.open_boards([&] { state.offers_changed.Notify(); });
  const auto add_toolchain = [&](const Toolchain& toolchain) {
    BoardAccess* const boards = toolchain.RunsOnBoard() ? state.boards.get() : nullptr;
    state.toolchains.emplace_back(
        JudgeContext{toolchain, state.blobs, scratch.folder.path(), boards},
        settings.home / "controls", state.offers_changed,
        /*may_give_up=*/settings.pool.starts_with(kOwnWorkerPool));
  };
  std::ranges::for_each(settings.toolchains, add_toolchain);
  if (settings.second_opinion) add_toolchain(*settings.second_opinion);

  Shutdown& shutdown = state.shutdown;
  const std::stop_callback on_stop(stop, [&] { shutdown.drain.request_stop(); });
  const std::stop_callback on_hurry(hurry, [&] { shutdown.halt.request_stop(); });
  const std::stop_callback on_halt(shutdown.halt.get_token(), [&] {
    shutdown.drain.request_stop();
    state.leases.DropAll();
  });
  Expected<> accepted;
  {
    // It outlasts the slots, so that leases are renewed until they have been handed back.
    const std::jthread heartbeat([&](const std::stop_token& own) {
      accepted = KeepBeating(state, own);
      shutdown.halt.request_stop();
    });
    RunSlots(state, settings);
  }
  return accepted;
}

}  // namespace opgrid
