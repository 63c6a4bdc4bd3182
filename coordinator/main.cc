#include <CLI/CLI.hpp>
#include <absl/strings/ascii.h>
#include <malloc.h>
#include <sys/resource.h>

#include "coordinator/retention/stored_format.h"
#include "coordinator/services/server.h"
#include "coordinator/webhook/webhook.h"
#include "shared/base/credential_variables.h"
#include "shared/base/locations.h"
#include "shared/base/units.h"
#include "shared/flags/retention_flags.h"
#include "shared/process/stop_signals.h"
#include "shared/program/program.h"
#include "shared/rpc/secrets.h"

namespace opgrid {
namespace {

struct Flags {
  ServerOptions server;
  std::string redis = "redis://127.0.0.1:6379";
  std::string blobs = HomeFolder() / "blobs";
  std::string lease = FormatDuration(FarmSettings{}.lease);
  std::string patience = FormatDuration(FarmSettings{}.patience);
  bool no_sync = false;
  std::filesystem::path redis_password_file;
  std::vector<std::string> sentinels;
  TlsFiles redis_tls;
  std::string max_blob_size = FormatSize(FarmSettings{}.max_blob_bytes);
  size_t max_unfinished_runs = FarmSettings{}.max_unfinished_runs;
  RetentionFlags retention{
      .keep_runs = "90d", .max_runs = "5000", .keep_results = "30d", .max_size = "none"};
  std::string gc_every = "12h";
  std::filesystem::path webhook_file;
  bool only_web = false;
};

/// Each worker has a connection, and the usual limit is 1024 descriptors.
void AllowManyConnections() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

Expected<RedisUrl> RedisOf(const Flags& flags) {
  RedisUrl url = TRY(RedisUrl::Parse(flags.redis));
  if (url.tls) {
    url.tls = flags.redis_tls;
  } else if (!flags.redis_tls.ca.empty() || !flags.redis_tls.certificate.empty()) {
    return Invalid("--redis-ca and --redis-cert go with a rediss:// URL");
  }
  for (const std::string& sentinel : flags.sentinels) TRY(url.AddSentinel(sentinel));
  if (flags.redis_password_file.empty()) {
    if (url.password.empty()) url.password = ReadVariable(kRedisPasswordVariable);
    return url;
  }
  if (!url.password.empty()) return Invalid("--redis has a password already");
  url.password = absl::StripAsciiWhitespace(TRY(ReadSecretFile(flags.redis_password_file)));
  if (url.password.empty()) return Invalid("{} is empty", flags.redis_password_file.native());
  return url;
}

Expected<ServerOptions> ServerOptionsOf(const Flags& flags) {
  ServerOptions options = flags.server;
  options.metrics.insecure |= options.access.insecure;
  options.webhook = TRY(ReadWebhook(flags.webhook_file));
  const auto& [keep_runs, max_runs, keep_results, max_size] = flags.retention;
  options.retention = {.keep_runs = TRY(WithContext("--keep-runs", ParseAge(keep_runs))),
                       .max_runs = TRY(WithContext("--max-runs", ParseRunCount(max_runs))),
                       .keep_results = TRY(WithContext("--keep-results", ParseAge(keep_results))),
                       .max_bytes = TRY(WithContext("--max-size", ParseSizeLimit(max_size)))};
  options.collect_every = TRY(WithContext("--gc-every", ParseAge(flags.gc_every)));
  if (options.collect_every.count() == 0) return Invalid("--gc-every must be above 0");
  return options;
}

Expected<ExitStatus> Run(const Flags& flags) {
  const ServerOptions options = TRY(ServerOptionsOf(flags));
  const FarmSettings settings{
      .lease = TRY(WithContext("--lease", ParseDuration(flags.lease))),
      .patience = TRY(WithContext("--patience", ParseDuration(flags.patience))),
      .sync = !flags.no_sync,
      .max_blob_bytes = TRY(WithContext("--max-blob-size", ParseSize(flags.max_blob_size))),
      .max_unfinished_runs = flags.max_unfinished_runs,
      .has_webhook = !options.webhook.empty()};
  const RedisUrl redis = TRY(RedisOf(flags));
  TRY(CheckBlobFormat(flags.blobs));
  Farm farm(redis, TRY(BlobStore::Open(flags.blobs)), settings);
  AllowManyConnections();
  TRY((flags.only_web ? ServeLocalPages : Serve)(farm, options, StopOnSignals()));
  return ExitStatus::kClean;
}

void AddRedisFlags(CLI::App& app, Flags& flags) {
  app.option_defaults()->group("REDIS");
  app.add_option("--redis", flags.redis, "The Redis that holds the state")->type_name("URL");
  app.add_option("--redis-password-file", flags.redis_password_file,
                 "Holds its password [$OPGRID_REDIS_PASSWORD]")
      ->type_name("FILE");
  app.add_option("--redis-sentinel", flags.sentinels,
                 "Its sentinels. The URL's host is then the primary's name")
      ->type_name("HOST:PORT,...")
      ->delimiter(',')
      ->default_str("");
  TlsFiles& tls = flags.redis_tls;
  app.add_option("--redis-ca", tls.ca, "The CA of a rediss:// server")->type_name("FILE");
  CLI::Option* cert =
      app.add_option("--redis-cert", tls.certificate, "A client certificate for it");
  CLI::Option* key = app.add_option("--redis-key", tls.key, "The key of that certificate");
  cert->type_name("FILE")->needs(key);
  key->type_name("FILE")->needs(cert);
}

void AddAccessFlags(CLI::App& app, Flags& flags) {
  AccessOptions& access = flags.server.access;
  app.option_defaults()->group("ACCESS");
  app.add_option("--tokens", access.tokens, "Lines of ROLE TOKEN [$OPGRID_TOKENS]")
      ->type_name("FILE");
  CLI::Option* cert = app.add_option("--tls-cert", access.tls_cert, "Its certificate chain");
  CLI::Option* key = app.add_option("--tls-key", access.tls_key, "Its private key");
  cert->type_name("FILE")->needs(key);
  key->type_name("FILE")->needs(cert);
  app.add_flag("--insecure", access.insecure, "Listen beyond loopback without TLS and tokens");
  app.add_flag("--insecure-metrics", flags.server.metrics.insecure,
               "Serve the metrics beyond loopback, to anyone");
  app.add_option("--rate-limit", access.calls_per_second, "Calls a second for each token")
      ->type_name("N")
      ->check(CLI::Range(1, 1'000'000).description(""));
  app.add_option("--max-blob-size", flags.max_blob_size, "The largest file that it takes")
      ->type_name("SIZE");
  app.add_option("--max-unfinished-runs", flags.max_unfinished_runs, "More are refused")
      ->type_name("N")
      ->check(CLI::Range(1, 100'000).description(""));
}

void AddPageFlags(CLI::App& app, Flags& flags) {
  app.option_defaults()->group("PAGES AND CHAT");
  CLI::Option* web = app.add_option("--web", flags.server.web.listen, "Where to serve the pages")
                         ->type_name("HOST:PORT");
  app.add_option("--web-url", flags.server.web.url, "Where readers find them, for links")
      ->type_name("URL")
      ->needs(web);
  app.add_flag("--only-web", flags.only_web)->needs(web)->group("");
  app.add_option("--webhook-file", flags.webhook_file,
                 "Holds the URL that is told of bad nights [$OPGRID_WEBHOOK]")
      ->type_name("FILE");
}

void AddStorageFlags(CLI::App& app, Flags& flags) {
  app.option_defaults()->group("RETENTION");
  AddRetentionFlags(app, flags.retention);
  // The local farm's coordinator has no other way to be told.
  app.get_option("--keep-runs")->envname("OPGRID_KEEP_RUNS");
  app.get_option("--max-runs")->envname("OPGRID_MAX_RUNS");
  app.get_option("--keep-results")->envname("OPGRID_KEEP_RESULTS");
  app.get_option("--max-size")->envname("OPGRID_MAX_SIZE");
  app.add_flag("--gc-on-request", flags.server.collects_on_request)->group("");
  app.add_option("--gc-every", flags.gc_every, "How often garbage is collected")->type_name("TIME");
}

int Main(int argc, char** argv) {
  // Each of its many threads would otherwise keep the memory of the largest plan that it has read.
  mallopt(M_ARENA_MAX, 1);
  Flags flags;
  CLI::App app("Shards models, queues their cases in Redis and builds the matrix.",
               "opgrid coordinator");
  app.footer("Example:\n  opgrid coordinator --listen 127.0.0.1:7450 --redis redis://127.0.0.1");
  app.option_defaults()->always_capture_default();
  app.add_option("--listen", flags.server.listen, "Where to serve the API")->type_name("HOST:PORT");
  app.add_option("--metrics", flags.server.metrics.listen, "Where to serve Prometheus's metrics")
      ->type_name("HOST:PORT");
  app.add_option("--blobs", flags.blobs, "Where models, tensors and logs go")->type_name("DIR");
  app.add_option("--lease", flags.lease, "How long a silent worker keeps its jobs")
      ->type_name("TIME");
  app.add_option("--patience", flags.patience, "How long a run waits for a missing toolchain")
      ->type_name("TIME");
  app.add_flag("--no-sync", flags.no_sync, "Do not wait for the disk; a power cut may lose runs");
  AddRedisFlags(app, flags);
  AddAccessFlags(app, flags);
  AddPageFlags(app, flags);
  AddStorageFlags(app, flags);
  LogToStandardError();
  return RunProgram(app, argc, argv, [&] { return Run(flags); });
}

}  // namespace
}  // namespace opgrid

int main(int argc, char** argv) { return opgrid::GuardMain(opgrid::Main, argc, argv); }
