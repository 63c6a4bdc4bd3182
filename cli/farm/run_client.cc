#include "cli/farm/run_client.h"

#include <google/protobuf/util/time_util.h>

#include "opgrid/v1/run_service.grpc.pb.h"
#include "shared/base/digest.h"
#include "shared/process/stop_signals.h"
#include "shared/rpc/call.h"

namespace opgrid {
namespace {

using Stub = v1::RunService::Stub;

/// Rides out a short break, which is safe because every call may be repeated.
template <typename Request, typename Response>
Expected<Response> Ask(const Connection& coordinator,
                       grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                    Response*),
                       const Request& request, const std::stop_token& stop = {}) {
  using namespace std::chrono_literals;
  const auto give_up = std::chrono::steady_clock::now() + 3s;
  while (true) {
    auto response = Call(coordinator, Stub(coordinator.channel), method, request, 2min, stop);
    if (response || response.error().kind != Error::Kind::kUnavailable ||
        std::chrono::steady_clock::now() > give_up || !SleepFor(50ms, stop)) {
      return response;
    }
  }
}

}  // namespace

Expected<std::string> SubmitRun(const Connection& coordinator, const v1::Submission& submission) {
  v1::SubmitRequest request;
  *request.mutable_submission() = submission;
  request.set_request_id(RandomHex(32));
  return TRY(Ask(coordinator, &Stub::Submit, request)).run();
}

Expected<v1::Run> GetRun(const Connection& coordinator, const std::string& run,
                         std::chrono::milliseconds wait, const std::stop_token& stop) {
  v1::GetRunRequest request;
  request.set_run(run);
  *request.mutable_wait() = google::protobuf::util::TimeUtil::MillisecondsToDuration(wait.count());
  return TRY(Ask(coordinator, &Stub::GetRun, request, stop)).run();
}

Expected<std::vector<v1::Run>> ListRuns(const Connection& coordinator, uint32_t limit,
                                        bool unfinished_only) {
  v1::ListRunsRequest request;
  request.set_limit(limit);
  request.set_unfinished_only(unfinished_only);
  const v1::ListRunsResponse response = TRY(Ask(coordinator, &Stub::ListRuns, request));
  return std::vector<v1::Run>(std::from_range, response.runs());
}

Expected<v1::Report> GetReport(const Connection& coordinator, const std::string& run) {
  v1::GetReportRequest request;
  request.set_run(run);
  v1::GetReportResponse response = TRY(Ask(coordinator, &Stub::GetReport, request));
  return std::move(*response.mutable_report());
}

Expected<> CancelRun(const Connection& coordinator, const std::string& run) {
  v1::CancelRequest request;
  request.set_run(run);
  TRY(Ask(coordinator, &Stub::Cancel, request));
  return {};
}

}  // namespace opgrid
