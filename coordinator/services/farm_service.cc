#include "coordinator/services/farm_service.h"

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
    return ToStatus(farm_.workers.Describe().transform(
        [&](v1::ListWorkersResponse list) { *response = std::move(list); }));
  }

  grpc::Status CollectGarbage(grpc::ServerContext* /*context*/,
                              const v1::CollectGarbageRequest* request,
                              v1::CollectGarbageResponse* response) override {
    return ToStatus(collections_.CollectNow(*request).transform(
        [&](v1::CollectGarbageResponse outcome) { *response = std::move(outcome); }));
  }

 private:
  Farm& farm_;
  const CollectionScheduler& collections_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeFarmService(Farm& farm, const CollectionScheduler& collections) {
  return std::make_unique<FarmService>(farm, collections);
}

}  // namespace opgrid
