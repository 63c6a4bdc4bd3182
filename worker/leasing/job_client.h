#pragma once

#include <chrono>
#include <stop_token>
#include <string>
#include <vector>

#include "opgrid/v1/job_service.pb.h"
#include "shared/base/error.h"
#include "shared/rpc/connection.h"

namespace opgrid {

// The calls of v1.JobService.

Expected<v1::HeartbeatResponse> SendHeartbeat(const Connection& coordinator,
                                              const v1::HeartbeatRequest& request,
                                              std::chrono::milliseconds timeout);
Expected<v1::LeaseResponse> LeaseJobs(const Connection& coordinator,
                                      const v1::LeaseRequest& request, const std::stop_token& stop);
Expected<v1::CompleteResponse> CompleteJobs(const Connection& coordinator,
                                            const v1::CompleteRequest& request,
                                            const std::stop_token& stop);

}  // namespace opgrid
