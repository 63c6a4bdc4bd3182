#include "worker/leasing/slot.h"

#include <algorithm>
#include <ranges>
#include <span>

#include "shared/process/stop_signals.h"
#include "shared/program/complaint.h"
#include "shared/results/verdict.h"
#include "shared/rpc/blob_client.h"
#include "worker/leasing/fetcher.h"
#include "worker/leasing/job_client.h"

namespace opgrid {
namespace {

using Clock = ToolchainHealth::Clock;
using namespace std::chrono_literals;

// Long enough to make round trips negligible, short enough that no slot sits on the last jobs.
constexpr auto kBatchTime = 250ms;
constexpr int64_t kLargestBatch = 64;
// Changing toolchain costs a start-up, but staying for ever would starve the others.
constexpr auto kLongestStay = 60s;
constexpr auto kRetryPause = 200ms;
constexpr auto kPauseForRoom = 1s;
constexpr auto kPauseAfterOwnFailure = 5s;

bool IsError(const Assignment& assignment) {
  return assignment.result && assignment.result->verdict() == v1::VERDICT_ERROR;
}

bool IsTransient(const Assignment& assignment) {
  return assignment.result && assignment.result->transient();
}

class Slot {
 public:
  Slot(WorkerState& state, size_t number) : state_(state), first_choice_(number) {}

  void Run() {
    while (!drain_.stop_requested()) {
      // It would fail one job after another that a healthy worker could do.
      if (!state_.blobs.CheckRoom()) {
        SleepFor(kPauseForRoom, drain_);
        continue;
      }
      const uint64_t seen = state_.offers_changed.Seen();
      const v1::LeaseRequest request = MakeRequest();
      if (request.demands().empty()) {
        state_.offers_changed.WaitPast(seen, drain_);
        continue;
      }
      // The heartbeat logs a coordinator that is out of reach.
      const Expected<v1::LeaseResponse> lease = LeaseJobs(state_.coordinator, request, drain_);
      if (!lease) {
        SleepFor(kRetryPause, drain_);
      } else if (!lease->jobs().empty()) {
        Work(*lease,
             *std::ranges::find(request.demands(), lease->toolchain(), &v1::Demand::toolchain));
      }
    }
  }

 private:
  v1::LeaseRequest MakeRequest() {
    v1::LeaseRequest request;
    request.set_worker(state_.worker);
    request.set_pool(state_.pool);
    request.mutable_wait()->set_seconds(5);
    const size_t count = state_.toolchains.size();
    for (size_t choice = first_choice_; choice < first_choice_ + count; ++choice) {
      ToolchainHealth& health = state_.toolchains[choice % count];
      const v1::Offer offer = health.Offer();
      // A toolchain that is about to be ready should not have to sit out a long wait.
      if (offer.state_case() == v1::Offer::STATE_NOT_SET) {
        request.mutable_wait()->set_seconds(0);
        request.mutable_wait()->set_nanos(std::chrono::nanoseconds(50ms).count());
      }
      if (!offer.has_fingerprint()) continue;
      v1::Demand& demand = *request.add_demands();
      demand.set_toolchain(offer.toolchain());
      demand.set_fingerprint(offer.fingerprint());
      demand.set_jobs(offer.fingerprint() == version_.fingerprint ? batch_size_ : 1);
    }
    return request;
  }

  /// Returns whether it had been working on something else.
  bool SwitchTo(size_t index, const ToolchainHealth::Version& version, Clock::time_point now) {
    const bool is_arriving = std::exchange(version_, version) != version;
    if (is_arriving) {
      judge_ = state_.toolchains[index].TakeJudge();
      arrived_ = now;
      batch_size_ = 1;
    }
    first_choice_ = index + (now - arrived_ > kLongestStay ? 1 : 0);
    return is_arriving;
  }

  void Work(const v1::LeaseResponse& lease, const v1::Demand& demand) {
    const Clock::time_point start = Clock::now();
    std::vector<Assignment> batch;
    for (const v1::Job& job : lease.jobs()) {
      batch.push_back({job.trial(), state_.leases.Add(job.token()), drain_});
    }
    const auto found =
        std::ranges::find(state_.toolchains, demand.toolchain(),
                          [](ToolchainHealth& each) { return each.Offer().toolchain(); });
    ToolchainHealth& health = *found;
    const std::optional<ToolchainHealth::Version> version = health.CurrentVersion();
    // The offer may have been withdrawn while the request waited.
    if (!version || version->fingerprint != demand.fingerprint()) return Deliver(lease, batch);
    std::optional<ToolchainHealth::Activity> activity(std::in_place, health);
    if (SwitchTo(found - state_.toolchains.begin(), *version, start) && judge_->IsCold()) {
      // Another slot may well be done with these before this one's adapter has started.
      Deliver(lease, batch);
      NoteFitness(health, judge_->CheckControl(drain_), drain_);
      return;
    }
    JudgeAll(health, batch);
    ReconsiderErrors(health, batch);
    if (!health.Vouch(*version)) {
      for (Assignment& assignment : batch) assignment.result.reset();
    }
    activity.reset();
    health.NoteResults(batch, Clock::now());
    Deliver(lease, batch);

    // Growth is gradual, because one quick case says little about the next.
    const int64_t fitting = kBatchTime * lease.jobs_size() / (Clock::now() - start);
    batch_size_ = std::clamp<int64_t>(fitting, 1, std::min(2 * batch_size_, kLargestBatch));
    // The retries should go to a worker that has more room than this one.
    const auto is_own_failure = [](const auto& each) { return IsError(each) && IsTransient(each); };
    if (std::ranges::any_of(batch, is_own_failure)) SleepFor(kPauseAfterOwnFailure, drain_);
  }

  /// Hands back the jobs whose errors are this worker's fault, so that they lose no attempt.
  void ReconsiderErrors(ToolchainHealth& health, std::vector<Assignment>& batch) {
    for (Assignment& assignment : batch) {
      if (!IsError(assignment)) continue;
      if (VerifyBlobs(assignment.trial) && !assignment.result->lost_blob()) continue;
      // Damaged blobs have just left the cache, so this fetches them again, for this job alone.
      assignment.result.reset();
      JudgeAll(health, {&assignment, 1});
    }
    const auto is_suspect = [](const Assignment& each) {
      return IsError(each) && !each.result->lost_blob();
    };
    Expected<> fit;
    if (std::ranges::any_of(batch, is_suspect)) fit = judge_->CheckControl(halt_);
    NoteFitness(health, fit, halt_);
    for (Assignment& assignment : batch) {
      if (!IsError(assignment) && !IsTransient(assignment)) continue;
      if (!fit || !state_.blobs.CheckRoom()) assignment.result.reset();
    }
  }

  void JudgeAll(ToolchainHealth& health, std::span<Assignment> batch) {
    const std::jthread fetcher = FetchAhead(state_.coordinator, state_.blobs, batch, drain_);
    NoteFitness(health, judge_->JudgeBatch(batch, halt_), halt_);
  }

  void NoteFitness(ToolchainHealth& health, const Expected<>& fit,
                   const std::stop_token& stop) const {
    if (fit || stop.stop_requested() || !state_.blobs.CheckRoom()) return;
    health.MarkUnfit(fit.error().message, Clock::now());
  }

  /// Looks at every one of them.
  bool VerifyBlobs(const v1::Trial& trial) const {
    Digests digests;
    AddBlobs(trial, digests);
    return std::ranges::count_if(digests, [&](const std::string& digest) {
             return !state_.blobs.PathOf(digest);
           }) == 0;
  }

  /// Ends the leases. A job without a result is handed back.
  void Deliver(const v1::LeaseResponse& lease, std::vector<Assignment>& batch) {
    KeepSending(lease, batch);
    for (const v1::Job& job : lease.jobs()) state_.leases.Remove(job.token());
  }

  /// Keeps trying while the coordinator is away or full, because the results may have been costly.
  void KeepSending(const v1::LeaseResponse& lease, std::vector<Assignment>& batch) {
    for (bool was_refused = false;;) {
      const bool is_last_try = halt_.stop_requested();
      const Expected<> sent = Send(lease, batch);
      // The heartbeat logs a coordinator that is out of reach.
      if (sent || sent.error().kind != Error::Kind::kUnavailable) complaint_.Note(sent);
      if (sent || is_last_try) return;
      const auto& [kind, message] = sent.error();
      if (kind == Error::Kind::kUnavailable || kind == Error::Kind::kFull) {
        const auto is_wanted = [](const Assignment& each) {
          return !each.dropped.stop_requested();
        };
        if (!halt_.stop_requested() && std::ranges::none_of(batch, is_wanted)) return;
        SleepFor(kind == Error::Kind::kFull ? kPauseForRoom : kRetryPause, halt_);
        continue;
      }
      if (std::exchange(was_refused, true)) return;
      for (Assignment& assignment : batch) {
        // A log that has vanished here is not the job's fault.
        if (kind == Error::Kind::kNotFound) assignment.result.reset();
        if (assignment.result) assignment.result = MakeResult(v1::VERDICT_ERROR, message);
      }
    }
  }

  Expected<> Send(const v1::LeaseResponse& lease, const std::vector<Assignment>& batch) const {
    v1::CompleteRequest request;
    Digests digests;
    for (const auto& [job, assignment] : std::views::zip(lease.jobs(), batch)) {
      v1::Outcome& outcome = *request.add_outcomes();
      outcome.set_token(job.token());
      if (!assignment.result) continue;
      *outcome.mutable_result() = *assignment.result;
      AddBlobs(*assignment.result, digests);
    }
    std::map<std::string, std::filesystem::path> files;
    for (const std::string& digest : digests) files[digest] = TRY(state_.blobs.PathOf(digest));
    const std::stop_token leave = state_.shutdown.leave.get_token();
    TRY(TryUploadBlobs(state_.coordinator, files, leave));
    TRY(CompleteJobs(state_.coordinator, request, leave));
    return {};
  }

  WorkerState& state_;
  const std::stop_token drain_ = state_.shutdown.drain.get_token();
  const std::stop_token halt_ = state_.shutdown.halt.get_token();
  Complaint complaint_{"reporting results"};
  size_t first_choice_;

  // About the toolchain of the last batch. A slot keeps only that one's adapter running.
  ToolchainHealth::Version version_;
  std::unique_ptr<BatchJudge> judge_;
  Clock::time_point arrived_;
  int64_t batch_size_ = 1;
};

}  // namespace

void RunSlot(WorkerState& state, size_t number) { Slot(state, number).Run(); }

}  // namespace opgrid
