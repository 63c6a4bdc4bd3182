#include "cli/commands/gc.h"
#include "cli/commands/web.h"
#include "cli/commands/workers.h"
#include "cli/farm/keeper.h"
#include "cli/grammar/commands.h"
#include "cli/grammar/common_flags.h"

namespace opgrid {

void AddFarmCommands(Grammar& grammar) {
  auto [workers, workers_options] =
      grammar.Add("workers", "List a farm's workers, with their toolchains and boards",
                  "workers --server 127.0.0.1:7450", Workers);
  AddServer(workers, workers_options.server);
  workers.add_option("--json", workers_options.json, "Write them as JSON; alone, print it")
      ->type_name("FILE")
      ->expected(0, 1)
      ->default_str("-");

  auto [gc, gc_options] = grammar.Add("gc", "Remove old runs, cached results and unused files now",
                                      "gc --keep-runs 7d --dry-run", Gc);
  AddServer(gc, gc_options.server);
  gc.add_flag("--dry-run", gc_options.dry_run, "Only count what would go");
  AddRetentionFlags(gc, gc_options.retention);
}

void AddWeb(Grammar& grammar) {
  auto [web, options] =
      grammar.Add("web", "Serve this machine's runs as pages", "web --listen 127.0.0.1:7480", Web);
  web.add_option("--listen", options.listen, "Where to serve them")
      ->type_name("HOST:PORT")
      ->capture_default_str();
  const auto pass_on = [&](const char* flag, const char* type, const char* help) {
    return web.add_option(flag, options.passed_on[flag], help)->type_name(type);
  };
  pass_on("--web-url", "URL", "Where readers find them, for links");
  pass_on("--tokens", "FILE", "Lines of ROLE TOKEN [$OPGRID_TOKENS]");
  CLI::Option* cert = pass_on("--tls-cert", "FILE", "The certificate chain");
  cert->needs(pass_on("--tls-key", "FILE", "Its private key")->needs(cert));
  web.add_flag("--insecure", options.insecure, "Listen beyond loopback without TLS and tokens");
}

void AddKeeper(Grammar& grammar) {
  auto [command, home] = grammar.Add<std::string>(
      std::string(kKeeperCommand), "", "", [](const std::string& folder, const auto& stop) {
        return KeepFarm(folder, stop).transform([] { return ExitStatus::kClean; });
      });
  command.group("")->add_option("HOME", home)->required();
}

}  // namespace opgrid
