#include "coordinator/runs/run_requests.h"
#include "coordinator/services/services.h"
#include "coordinator/web/addresses.h"
#include "opgrid/v1/run_service.grpc.pb.h"
#include "shared/results/verdict.h"
#include "shared/rpc/call.h"

namespace opgrid {
namespace {

class RunService final : public v1::RunService::Service {
 public:
  RunService(Farm& farm, std::string pages_url, std::stop_token stop)
      : farm_(farm), pages_url_(std::move(pages_url)), stop_(std::move(stop)) {}

  grpc::Status Submit(grpc::ServerContext* /*context*/, const v1::SubmitRequest* request,
                      v1::SubmitResponse* response) override {
    return Answer(*request, [&]() -> Expected<> {
      response->set_run(TRY(SubmitRun(farm_, request->submission(), request->request_id())));
      return {};
    });
  }

  grpc::Status GetRun(grpc::ServerContext* context, const v1::GetRunRequest* request,
                      v1::GetRunResponse* response) override {
    return Answer(*request, [&]() -> Expected<> {
      *response->mutable_run() = TRY(DescribeRun(farm_, TRY(AwaitEnd(*context, *request))));
      AddPage(pages_url_, *response->mutable_run());
      return {};
    });
  }

  grpc::Status ListRuns(grpc::ServerContext* /*context*/, const v1::ListRunsRequest* request,
                        v1::ListRunsResponse* response) override {
    using enum RunStore::Which;
    return Answer(*request, [&]() -> Expected<> {
      for (const std::string& run : TRY(farm_.runs.List(
               request->unfinished_only() ? kUnfinished : kAll, request->limit()))) {
        const Expected<StoredRun> stored = farm_.runs.Load(run);
        // It was collected as garbage just now.
        if (!stored && stored.error().kind == Error::Kind::kNotFound) continue;
        v1::Run& listed = *response->add_runs();
        listed = TRY(stored).run;
        AddPage(pages_url_, listed);
      }
      return {};
    });
  }

  grpc::Status GetReport(grpc::ServerContext* /*context*/, const v1::GetReportRequest* request,
                         v1::GetReportResponse* response) override {
    return Answer(*request, [&]() -> Expected<> {
      const StoredRun stored = TRY(FindRun(farm_, request->run()));
      if (request->accept_digest() && !stored.report.empty()) {
        response->set_digest(stored.report);
        *response->mutable_report()->mutable_run() = stored.run;
      } else {
        const FairSemaphore::Permit permit(farm_.replays, stop_);
        *response->mutable_report() = TRY(ReportRun(farm_, stored));
      }
      AddPage(pages_url_, *response->mutable_report()->mutable_run());
      return {};
    });
  }

  grpc::Status Cancel(grpc::ServerContext* /*context*/, const v1::CancelRequest* request,
                      v1::CancelResponse* /*response*/) override {
    return Answer(*request, [&]() -> Expected<> {
      TRY(farm_.runs.Cancel(TRY(FindRun(farm_, request->run())).run.id()));
      return {};
    });
  }

 private:
  Expected<StoredRun> AwaitEnd(const grpc::ServerContext& context,
                               const v1::GetRunRequest& request) {
    const auto deadline = EndOfWait(request.wait());
    News::Listener listener(farm_.news, {News::kRuns});
    while (true) {
      StoredRun stored = TRY(FindRun(farm_, request.run()));
      const auto left = deadline - std::chrono::steady_clock::now();
      if (IsFinal(stored.run.state()) || left.count() <= 0 || stop_.stop_requested() ||
          context.IsCancelled()) {
        return stored;
      }
      listener.Wait(stop_, left);
    }
  }

  Farm& farm_;
  const std::string pages_url_;
  const std::stop_token stop_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeRunService(Farm& farm, std::string pages_url,
                                              std::stop_token stop) {
  return std::make_unique<RunService>(farm, std::move(pages_url), std::move(stop));
}

}  // namespace opgrid
