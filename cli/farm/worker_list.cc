#include "cli/farm/worker_list.h"

#include "opgrid/v1/farm_service.grpc.pb.h"
#include "shared/rpc/call.h"
#include "shared/rpc/persist.h"

namespace opgrid {

Expected<v1::ListWorkersResponse> ListWorkers(const Connection& coordinator,
                                              const std::stop_token& stop) {
  using Stub = v1::FarmService::Stub;
  return Persist(coordinator, stop, [&] {
    return Call(coordinator, Stub(coordinator.channel), &Stub::ListWorkers,
                v1::ListWorkersRequest(), kCallTimeout, stop);
  });
}

std::string FindBoardToolchain(const v1::ListWorkersResponse& list, std::string_view pool,
                               std::string_view compiler) {
  for (const v1::WorkerStatus& status : list.workers()) {
    for (const v1::Offer& offer : status.worker().offers()) {
      if (status.worker().pool() == pool && offer.has_fingerprint() &&
          offer.abilities().compiler() == compiler) {
        return offer.toolchain();
      }
    }
  }
  return "";
}

}  // namespace opgrid
