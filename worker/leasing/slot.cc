#include "worker/leasing/slot.h"

#include <algorithm>
#include <ranges>

#include "shared/process/stop_signals.h"
#include "shared/program/complaint.h"
#include "shared/results/verdict.h"
#include "shared/rpc/blob_client.h"
#include "worker/leasing/job_client.h"

namespace opgrid {
namespace {

using Clock = Station::Clock;
using namespace std::chrono_literals;

// Long enough to make round trips negligible, short enough that no slot sits on the last jobs.
constexpr auto kBatchTime = 250ms;
constexpr int64_t kLargestBatch = 64;
// Changing toolchain costs a start-up, but staying for ever would starve the others.
constexpr auto kLongestStay = 60s;
constexpr auto kRetryPause = 200ms;

class Slot {
 public:
  Slot(WorkerState& state, size_t number, std::stop_token stop)
      : state_(state), stop_(std::move(stop)), first_choice_(number) {}

  void Run() {
    while (!stop_.stop_requested()) {
      const uint64_t seen = state_.offers_changed.Seen();
      const v1::LeaseRequest request = MakeRequest();
      if (request.demands().empty()) {
        state_.offers_changed.WaitPast(seen, stop_);
        continue;
      }
      // The heartbeat logs a coordinator that is out of reach.
      const Expected<v1::LeaseResponse> lease = LeaseJobs(state_.coordinator, request, stop_);
      if (!lease) {
        SleepFor(kRetryPause, stop_);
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
    const size_t count = state_.stations.size();
    for (size_t choice = first_choice_; choice < first_choice_ + count; ++choice) {
      Station& station = state_.stations[choice % count];
      const v1::Offer offer = station.Offer();
      // A toolchain that is about to be ready should not have to sit out a long wait.
      if (offer.state_case() == v1::Offer::STATE_NOT_SET) {
        request.mutable_wait()->set_seconds(0);
        request.mutable_wait()->set_nanos(std::chrono::nanoseconds(50ms).count());
      }
      if (!offer.has_fingerprint()) continue;
      v1::Demand& demand = *request.add_demands();
      demand.set_toolchain(offer.toolchain());
      demand.set_fingerprint(offer.fingerprint());
      demand.set_jobs(offer.fingerprint() == fingerprint_ ? batch_size_ : 1);
    }
    return request;
  }

  Station& SwitchTo(const v1::Demand& demand, Clock::time_point now) {
    const auto station = std::ranges::find(state_.stations, demand.toolchain(),
                                           [](Station& each) { return each.Offer().toolchain(); });
    if (std::exchange(fingerprint_, demand.fingerprint()) != demand.fingerprint()) {
      examiner_ = station->TakeExaminer();
      arrived_ = now;
      batch_size_ = 1;
    }
    first_choice_ = station - state_.stations.begin() + (now - arrived_ > kLongestStay ? 1 : 0);
    return *station;
  }

  void Work(const v1::LeaseResponse& lease, const v1::Demand& demand) {
    const Clock::time_point start = Clock::now();
    std::vector<Assignment> batch;
    for (const v1::Job& job : lease.jobs()) {
      batch.push_back({job.trial(), state_.leases.Add(job.token())});
    }
    Station& station = SwitchTo(demand, start);
    if (Fetch(batch)) {
      const Expected<> fit = examiner_->Examine(batch, stop_);
      if (!fit && !stop_.stop_requested()) station.MarkUnfit(fit.error().message, Clock::now());
    }
    if (!station.Vouch(demand.fingerprint())) {
      for (Assignment& assignment : batch) assignment.result.reset();
      // Its adapter may have loaded either version.
      fingerprint_.clear();
    }
    Deliver(lease, batch);
    for (const v1::Job& job : lease.jobs()) state_.leases.Remove(job.token());

    // Growth is gradual, because one quick case says little about the next.
    const int64_t fitting = kBatchTime * lease.jobs_size() / (Clock::now() - start);
    batch_size_ = std::clamp<int64_t>(fitting, 1, std::min(2 * batch_size_, kLargestBatch));
  }

  /// Returns whether the batch can be run. If it never can, its assignments are given errors.
  bool Fetch(std::vector<Assignment>& batch) {
    Digests digests;
    for (const Assignment& assignment : batch) AddBlobs(assignment.trial, digests);
    const Expected<> fetched = DownloadBlobs(state_.coordinator, digests, state_.blobs, stop_);
    if (fetched || fetched.error().kind == Error::Kind::kUnavailable) return fetched.has_value();
    // Each is retried alone, so a missing blob ends up costing only its own job.
    for (Assignment& assignment : batch) {
      assignment.result = MakeResult(v1::VERDICT_ERROR, fetched.error().message);
    }
    return false;
  }

  /// Keeps trying while the coordinator is away, because the results may have been costly.
  void Deliver(const v1::LeaseResponse& lease, const std::vector<Assignment>& batch) {
    v1::CompleteRequest request;
    Digests digests;
    for (const auto& [job, assignment] : std::views::zip(lease.jobs(), batch)) {
      v1::Outcome& outcome = *request.add_outcomes();
      outcome.set_token(job.token());
      if (!assignment.result) continue;
      *outcome.mutable_result() = *assignment.result;
      AddBlobs(*assignment.result, digests);
    }
    while (true) {
      const Expected<> sent = Send(request, digests);
      if (complaint_.Note(sent) || sent.error().kind != Error::Kind::kUnavailable) return;
      if (!SleepFor(kRetryPause, stop_)) return;
    }
  }

  Expected<> Send(const v1::CompleteRequest& request, const Digests& digests) const {
    std::map<std::string, std::filesystem::path> files;
    for (const std::string& digest : digests) files[digest] = TRY(state_.blobs.PathOf(digest));
    TRY(UploadBlobs(state_.coordinator, files, {}));
    TRY(CompleteJobs(state_.coordinator, request));
    return {};
  }

  WorkerState& state_;
  const std::stop_token stop_;
  Complaint complaint_{"reporting results"};
  size_t first_choice_;

  // About the toolchain of the last batch. A slot keeps only that one's adapter running.
  std::string fingerprint_;
  std::unique_ptr<Examiner> examiner_;
  Clock::time_point arrived_;
  int64_t batch_size_ = 1;
};

}  // namespace

void RunSlot(WorkerState& state, size_t number, const std::stop_token& stop) {
  Slot(state, number, stop).Run();
}

}  // namespace opgrid
