#include "coordinator/services/farm_service.h"

#include <algorithm>
#include <string>
#include <tuple>

#include "opgrid/v1/farm_service.grpc.pb.h"
#include "shared/rpc/call.h"

namespace opgrid {
namespace {

class FarmService final : public v1::FarmService::Service {
 public:
  FarmService(Farm& farm, const CollectionScheduler& collections)
      : farm_(farm), collections_(collections) {}

  grpc::Status ListWorkers(grpc::ServerContext* /*context*/,
                           const v1::ListWorkersRequest* /*request*/,
                           v1::ListWorkersResponse* response) override {
    return ToStatus(DescribeWorkers(*response));
  }

  grpc::Status CollectGarbage(grpc::ServerContext* /*context*/,
                              const v1::CollectGarbageRequest* request,
                              v1::CollectGarbageResponse* response) override {
    return ToStatus(collections_.CollectNow(*request).transform(
        [&](v1::CollectGarbageResponse outcome) { *response = std::move(outcome); }));
  }

 private:
  Expected<> DescribeWorkers(v1::ListWorkersResponse& response) {
    for (v1::Worker& worker : TRY(farm_.workers.List())) {
      v1::WorkerStatus& status = *response.add_workers();
      *status.mutable_worker() = std::move(worker);
      for (const std::string& toolchain :
           Texts(TRY(farm_.state.Apply("list_leases", {status.worker().id()})))) {
        ++(*status.mutable_jobs())[toolchain];
      }
    }
    std::ranges::sort(*response.mutable_workers(), {}, [](const v1::WorkerStatus& status) {
      return std::tie(status.worker().pool(), status.worker().host(), status.worker().id());
    });
    return {};
  }

  Farm& farm_;
  const CollectionScheduler& collections_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeFarmService(Farm& farm, const CollectionScheduler& collections) {
  return std::make_unique<FarmService>(farm, collections);
}

}  // namespace opgrid
