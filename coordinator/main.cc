#include <CLI/CLI.hpp>
#include <sys/resource.h>

#include "coordinator/services/server.h"
#include "shared/base/locations.h"
#include "shared/base/units.h"
#include "shared/process/stop_signals.h"
#include "shared/program/program.h"

namespace opgrid {
namespace {

struct Flags {
  ServerOptions server;
  std::string redis = "redis://127.0.0.1:6379";
  std::string blobs = HomeFolder() / "blobs";
  std::string lease = FormatDuration(FarmSettings{}.lease);
  std::string patience = FormatDuration(FarmSettings{}.patience);
  bool no_sync = false;
};

/// Each worker has a connection, and the usual limit is 1024 descriptors.
void AllowManyConnections() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

Expected<ExitStatus> Run(const Flags& flags) {
  const FarmSettings settings{
      .lease = TRY(WithContext("--lease", ParseDuration(flags.lease))),
      .patience = TRY(WithContext("--patience", ParseDuration(flags.patience))),
      .sync = !flags.no_sync};
  Farm farm(TRY(RedisUrl::Parse(flags.redis)), TRY(BlobStore::Open(flags.blobs)), settings);
  AllowManyConnections();
  TRY(Serve(farm, flags.server, StopOnSignals()));
  return ExitStatus::kClean;
}

void AddAccessFlags(CLI::App& app, AccessOptions& access) {
  CLI::App& group = *app.add_option_group("Access");
  group.add_option("--tokens", access.tokens, "Lines of ROLE TOKEN [$OPGRID_TOKENS]")
      ->type_name("FILE");
  CLI::Option* cert = group.add_option("--tls-cert", access.tls_cert, "Its certificate chain");
  CLI::Option* key = group.add_option("--tls-key", access.tls_key, "Its private key");
  cert->type_name("FILE")->needs(key);
  key->type_name("FILE")->needs(cert);
  group.add_flag("--insecure", access.insecure, "Listen beyond loopback without TLS and tokens");
  group.add_option("--rate-limit", access.calls_per_second, "Calls a second for each token")
      ->type_name("N")
      ->check(CLI::Range(1, 1'000'000).description(""));
}

int Main(int argc, char** argv) {
  Flags flags;
  CLI::App app("Shards models, queues their cases in Redis and builds the matrix.",
               "opgrid coordinator");
  app.footer("Example:\n  opgrid coordinator --listen 127.0.0.1:7450 --redis redis://127.0.0.1");
  app.option_defaults()->always_capture_default();
  app.add_option("--listen", flags.server.listen, "Where to serve the API")->type_name("HOST:PORT");
  app.add_option("--redis", flags.redis, "The Redis that holds the state")->type_name("URL");
  app.add_option("--blobs", flags.blobs, "Where models, tensors and logs go")->type_name("DIR");
  app.add_option("--lease", flags.lease, "How long a silent worker keeps its jobs")
      ->type_name("TIME");
  app.add_option("--patience", flags.patience, "How long a run waits for a missing toolchain")
      ->type_name("TIME");
  app.add_flag("--no-sync", flags.no_sync, "Do not wait for the disk; a power cut may lose runs");
  AddAccessFlags(app, flags.server.access);
  LogToStandardError();
  return RunProgram(app, argc, argv, [&] { return Run(flags); });
}

}  // namespace
}  // namespace opgrid

int main(int argc, char** argv) { return opgrid::GuardMain(opgrid::Main, argc, argv); }
