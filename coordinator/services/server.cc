#include "coordinator/services/server.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <spdlog/spdlog.h>

#include <thread>

#include "coordinator/redis/durability.h"
#include "coordinator/retention/stored_format.h"
#include "coordinator/runs/dispatcher.h"
#include "coordinator/services/farm_service.h"
#include "coordinator/services/services.h"
#include "coordinator/webhook/webhook.h"
#include "shared/process/stop_signals.h"
#include "shared/process/subprocess.h"

namespace opgrid {
namespace {

constexpr std::chrono::seconds kWaitForRedis{10};

/// Redis is often started at the same moment, and has its data to load.
Expected<> AwaitRedis(Farm& farm, const std::stop_token& stop) {
  const auto deadline = std::chrono::steady_clock::now() + kWaitForRedis;
  while (true) {
    Expected<> checked = CheckServer(farm.state.redis(), farm.settings.sync).and_then([&] {
      return farm.state.CheckFormat();
    });
    if (checked || checked.error().kind != Error::Kind::kUnavailable) return checked;
    const bool is_loading = checked.error().message.contains("LOADING");
    if (!is_loading && std::chrono::steady_clock::now() > deadline) return checked;
    if (!SleepFor(std::chrono::milliseconds(5), stop)) return checked;
  }
}

}  // namespace

Expected<> Serve(Farm& farm, const ServerOptions& options, const std::stop_token& stop) {
  const Access access = TRY(Access::Load(options.access));
  const auto credentials = TRY(GuardApi(options.listen, access));
  TRY(CheckMetricsOptions(options.metrics));
  WebServer web = TRY(WebServer::Bind(options.web, access));
  TRY(AwaitRedis(farm, stop));
  TRY(ClaimBlobFolder(farm.state, farm.blobs.folder()));
  if (!TRY(PairStores(farm.state, farm.blobs.folder())).empty()) {
    spdlog::warn("{} also serves another Redis, so no blob will be removed; see 'opgrid gc'",
                 farm.blobs.folder().native());
  }
  const CollectionScheduler collections(farm, options.retention, options.collect_every, stop);
  MetricsOptions metrics = options.metrics;
  std::jthread reminder;
  metrics.pages_url = web.url();
  if (const auto& certificate = access.certificate) {
    metrics.certificate_expiry = [certificate] { return certificate->Get()->expires; };
    reminder = std::jthread(WarnBeforeExpiry, std::ref(*certificate));
  }
  const std::unique_ptr<Exporter> exporter = TRY(Exporter::Start(farm, metrics));

  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  int port = 0;
  builder.AddListeningPort(options.listen, credentials, &port);
  builder.SetMaxReceiveMessageSize(limits::kRequestBytes);
  // By default, a second coordinator would share the port without a word.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 10'000);
  const std::array services = {MakeRunService(farm, web.url(), stop), MakeJobService(farm, stop),
                               MakeBlobService(farm), MakeFarmService(farm, collections)};
  for (const auto& service : services) builder.RegisterService(service.get());
  const std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  if (!server) return Failed("cannot listen on {}; is it in use?", options.listen);

  const std::string address =
      options.listen.starts_with("unix:")
          ? options.listen
          : std::format("{}:{}", options.listen.substr(0, options.listen.rfind(':')), port);
  web.Start(farm, address);
  spdlog::info("listening on {}", address);
  std::jthread poster;
  if (!options.webhook.empty()) {
    poster = std::jthread(KeepPostingNotices, std::ref(farm), options.webhook, web.url());
  }
  const std::jthread collector([&] {
    if (!options.collects_on_request) collections.KeepCollecting();
  });
  DispatchRuns(farm, stop);
  server->Shutdown(std::chrono::system_clock::now() + std::chrono::seconds(1));
  return {};
}

Expected<> ServeLocalPages(Farm& farm, const ServerOptions& options, const std::stop_token& stop) {
  WebServer web = TRY(WebServer::Bind(options.web, TRY(Access::Load(options.access))));
  TRY(AwaitRedis(farm, stop));
  web.Start(farm, /*api_address=*/"");
  SleepFor(kNoTimeout, stop);
  return {};
}

}  // namespace opgrid
