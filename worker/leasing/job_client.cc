#include "worker/leasing/job_client.h"

#include "opgrid/v1/job_service.grpc.pb.h"
#include "shared/rpc/call.h"

namespace opgrid {

using Stub = v1::JobService::Stub;

Expected<v1::HeartbeatResponse> SendHeartbeat(const Connection& coordinator,
                                              const v1::HeartbeatRequest& request,
                                              std::chrono::milliseconds timeout) {
  return Call(coordinator, Stub(coordinator.channel), &Stub::Heartbeat, request, timeout);
}

Expected<v1::LeaseResponse> LeaseJobs(const Connection& coordinator,
                                      const v1::LeaseRequest& request,
                                      const std::stop_token& stop) {
  return Call(coordinator, Stub(coordinator.channel), &Stub::Lease, request,
              std::chrono::seconds(request.wait().seconds()) + kCallTimeout, stop);
}

Expected<v1::CompleteResponse> CompleteJobs(const Connection& coordinator,
                                            const v1::CompleteRequest& request,
                                            const std::stop_token& stop) {
  return Call(coordinator, Stub(coordinator.channel), &Stub::Complete, request, kCallTimeout, stop);
}

}  // namespace opgrid
