#include <google/protobuf/util/time_util.h>
#include <spdlog/spdlog.h>

#include <set>

#include "coordinator/services/services.h"
#include "opgrid/v1/job_service.grpc.pb.h"
#include "shared/base/text.h"
#include "shared/results/blob_references.h"
#include "shared/results/verdict.h"
#include "shared/rpc/call.h"

namespace opgrid {
namespace {

constexpr uint32_t kLargestBatch = 256;

QueueName QueueOf(const v1::LeaseRequest& request, const v1::Demand& demand) {
  return {request.pool(), demand.toolchain(), demand.fingerprint()};
}

class JobService final : public v1::JobService::Service {
 public:
  JobService(Farm& farm, std::stop_token stop) : farm_(farm), stop_(std::move(stop)) {}

  grpc::Status Heartbeat(grpc::ServerContext* /*context*/, const v1::HeartbeatRequest* request,
                         v1::HeartbeatResponse* response) override {
    return Answer(*request, [&] { return Renew(*request, *response); });
  }

  grpc::Status Lease(grpc::ServerContext* context, const v1::LeaseRequest* request,
                     v1::LeaseResponse* response) override {
    return Answer(*request, [&] { return AwaitJobs(*context, *request, *response); });
  }

  grpc::Status Complete(grpc::ServerContext* /*context*/, const v1::CompleteRequest* request,
                        v1::CompleteResponse* response) override {
    return Answer(*request, [&] { return Record(*request, *response); });
  }

 private:
  Expected<> Renew(const v1::HeartbeatRequest& request, v1::HeartbeatResponse& response) {
    const v1::Worker& worker = request.worker();
    if (worker.id().empty()) return Invalid("the worker has no id");
    if (request.leaving()) {
      spdlog::info("worker {} left", Printable(worker.id()));
      TRY(farm_.queue.ReleaseAll(worker.id()));
      return farm_.workers.Remove(worker.id());
    }
    TRY(farm_.workers.Register(worker));
    for (std::string& token :
         TRY(farm_.queue.Renew(worker.id(), {std::from_range, request.tokens()}))) {
      response.add_lost_tokens(std::move(token));
    }
    *response.mutable_lease() =
        google::protobuf::util::TimeUtil::MillisecondsToDuration(farm_.queue.lease().count());
    return {};
  }

  Expected<> AwaitJobs(const grpc::ServerContext& context, const v1::LeaseRequest& request,
                       v1::LeaseResponse& response) {
    if (request.worker().empty()) return Invalid("the worker has no id");
    const auto deadline = EndOfWait(request.wait());
    std::set<std::string> topics = {News::OfWorker(request.worker())};
    News::Listener new_offers(farm_.news, topics);
    for (const v1::Demand& demand : request.demands()) {
      topics.insert(News::OfJobs(QueueOf(request, demand).Key()));
    }
    News::Listener listener(farm_.news, topics);
    for (bool looks = true; !stop_.stop_requested() && !context.IsCancelled();) {
      if (looks && TRY(GrantAny(request, response))) {
        listener.PassOn();
        return {};
      }
      const auto left = deadline - std::chrono::steady_clock::now();
      // With other offers, it has other demands.
      if (left.count() <= 0 || new_offers.Wait({}, {})) return {};
      looks = listener.Wait(stop_, left) || listener.TakeTurnToLook();
    }
    // The news that woke it may be meant for another.
    listener.PassOn();
    return Unavailable("it is shutting down");
  }

  Expected<bool> GrantAny(const v1::LeaseRequest& request, v1::LeaseResponse& response) {
    for (const v1::Demand& demand : request.demands()) {
      TRY(Grant(request, demand, response));
      if (!response.jobs().empty()) return true;
    }
    return false;
  }

  Expected<> Grant(const v1::LeaseRequest& request, const v1::Demand& demand,
                   v1::LeaseResponse& response) {
    const QueueName queue = QueueOf(request, demand);
    const uint32_t count = std::clamp(demand.jobs(), 1U, kLargestBatch);
    for (const auto& [token, digest] : TRY(farm_.queue.Acquire(queue, request.worker(), count))) {
      Expected<v1::Trial> trial = farm_.blobs.ReadMessage<v1::Trial>(digest);
      if (!trial) {
        v1::Result error = MakeResult(v1::VERDICT_ERROR, trial.error().message);
        error.set_lost_blob(trial.error().kind == Error::Kind::kNotFound);
        TRY(farm_.queue.Complete({{token, &error}}));
        continue;
      }
      v1::Job& job = *response.add_jobs();
      job.set_token(token);
      *job.mutable_trial() = *std::move(trial);
      response.set_toolchain(demand.toolchain());
    }
    return {};
  }

  Expected<> Record(const v1::CompleteRequest& request, v1::CompleteResponse& response) {
    std::vector<LeaseEnd> ends;
    Digests blobs;
    for (const v1::Outcome& outcome : request.outcomes()) {
      if (outcome.has_result() && WordFor(outcome.result().verdict()).empty()) {
        return Invalid("a result has no verdict");
      }
      ends.push_back({outcome.token(), outcome.has_result() ? &outcome.result() : nullptr});
      AddBlobs(outcome.result(), blobs);
    }
    if (farm_.settings.sync) TRY(farm_.blobs.Sync(blobs));
    for (std::string& token : TRY(farm_.queue.Complete(ends))) {
      response.add_lost_tokens(std::move(token));
    }
    return {};
  }

  Farm& farm_;
  const std::stop_token stop_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeJobService(Farm& farm, std::stop_token stop) {
  return std::make_unique<JobService>(farm, std::move(stop));
}

}  // namespace opgrid
