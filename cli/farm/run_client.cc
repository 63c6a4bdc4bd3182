#include "cli/farm/run_client.h"

#include <google/protobuf/util/time_util.h>

#include <thread>

#include "opgrid/v1/run_service.grpc.pb.h"
#include "shared/base/digest.h"
#include "shared/process/stop_signals.h"
#include "shared/rpc/blob_client.h"
#include "shared/rpc/call.h"
#include "shared/rpc/persist.h"

namespace opgrid {
namespace {

using Stub = v1::RunService::Stub;

constexpr std::chrono::minutes kLongestCall{2};

template <typename Request, typename Response>
Expected<Response> Ask(const Connection& coordinator,
                       grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                    Response*),
                       const Request& request, const std::stop_token& stop) {
  return Persist(coordinator, stop, [&] {
    return Call(coordinator, Stub(coordinator.channel), method, request, kLongestCall, stop);
  });
}

}  // namespace

Expected<std::string> SubmitRun(const Connection& coordinator, const v1::Submission& submission,
                                const std::stop_token& stop) {
  v1::SubmitRequest request;
  *request.mutable_submission() = submission;
  request.set_request_id(RandomHex(32));
  if (stop.stop_requested()) return Failed("interrupted before anything was submitted");
  // The run begins before the answer, which may wait for the disk and for replicas. So an interrupt
  // waits a moment too, or the run would go on under an id that nobody was told.
  constexpr std::chrono::seconds kGrace{3};
  std::stop_source give_up;
  std::jthread timer;
  const std::stop_callback on_stop(stop, [&] {
    timer = std::jthread([&](const std::stop_token& answered) {
      if (SleepFor(kGrace, answered)) give_up.request_stop();
    });
  });
  const auto submit = [&] {
    return Call(coordinator, Stub(coordinator.channel), &Stub::Submit, request, kLongestCall,
                give_up.get_token());
  };
  return TRY(Persist(coordinator, stop, submit)).run();
}

Expected<v1::Run> GetRun(const Connection& coordinator, const std::string& run,
                         std::chrono::milliseconds wait, const std::stop_token& stop) {
  v1::GetRunRequest request;
  request.set_run(run);
  *request.mutable_wait() = google::protobuf::util::TimeUtil::MillisecondsToDuration(wait.count());
  return TRY(Ask(coordinator, &Stub::GetRun, request, stop)).run();
}

Expected<std::vector<v1::Run>> ListRuns(const Connection& coordinator, uint32_t limit,
                                        bool unfinished_only, const std::stop_token& stop) {
  v1::ListRunsRequest request;
  request.set_limit(limit);
  request.set_unfinished_only(unfinished_only);
  const v1::ListRunsResponse response = TRY(Ask(coordinator, &Stub::ListRuns, request, stop));
  return std::vector<v1::Run>(std::from_range, response.runs());
}

Expected<v1::Report> GetReport(const Connection& coordinator, const std::string& run,
                               const std::stop_token& stop) {
  v1::GetReportRequest request;
  request.set_run(run);
  request.set_accept_digest(true);
  v1::GetReportResponse response = TRY(Ask(coordinator, &Stub::GetReport, request, stop));
  if (response.digest().empty()) return std::move(*response.mutable_report());

  const std::string subject = "the report of run " + response.report().run().id();
  v1::Report report;
  if (!report.ParseFromString(
          TRY(WithContext(subject, DownloadBytes(coordinator, response.digest(), stop))))) {
    return Failed("{} is malformed", subject);
  }
  *report.mutable_run() = response.report().run();
  return report;
}

Expected<> CancelRun(const Connection& coordinator, const std::string& run,
                     const std::stop_token& stop) {
  v1::CancelRequest request;
  request.set_run(run);
  TRY(Ask(coordinator, &Stub::Cancel, request, stop));
  return {};
}

}  // namespace opgrid
