#pragma once

#include <google/protobuf/duration.pb.h>
#include <grpcpp/impl/service_type.h>

#include <algorithm>
#include <chrono>
#include <memory>
#include <stop_token>
#include <string>

#include "coordinator/access/request_checks.h"
#include "coordinator/runs/farm.h"
#include "shared/rpc/call.h"

namespace opgrid {

/// `stop` ends the calls that are waiting, which a server's shutdown would otherwise sit out.
std::unique_ptr<grpc::Service> MakeRunService(Farm& farm, std::string pages_url,
                                              std::stop_token stop);
std::unique_ptr<grpc::Service> MakeJobService(Farm& farm, std::stop_token stop);
std::unique_ptr<grpc::Service> MakeBlobService(Farm& farm);

/// Runs `handler` if the request is within its limits.
grpc::Status Answer(const google::protobuf::Message& request, const auto& handler) {
  return ToStatus(CheckRequest(request).and_then(handler));
}

/// When a call that asked to wait this long must return.
inline std::chrono::steady_clock::time_point EndOfWait(const google::protobuf::Duration& wait) {
  constexpr int64_t kLongestSeconds = 30;
  return std::chrono::steady_clock::now() +
         std::chrono::seconds(std::clamp<int64_t>(wait.seconds(), 0, kLongestSeconds)) +
         std::chrono::nanoseconds(wait.nanos());
}

}  // namespace opgrid
