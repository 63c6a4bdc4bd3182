#include "cli/commands/web.h"

#include <re2/re2.h>

#include <cstdio>

#include "cli/farm/local_pages.h"
#include "shared/base/credential_variables.h"
#include "shared/base/locations.h"
#include "shared/process/subprocess.h"
#include "shared/rpc/secrets.h"
#include "shared/terminal/terminal.h"

namespace opgrid {
namespace {

/// The farm's own coordinator may be older than this command, so a second one serves the pages.
Command PageServer(const WebCommandOptions& options, const LocalFarm& farm) {
  Command command{.arguments = {ProgramPath("opgrid-coordinator"), "--only-web", "--no-sync",
                                "--web=" + options.listen, "--redis", farm.RedisAddress(),
                                "--blobs", farm.folder().parent_path() / "blobs"},
                  .environment = {{kTokensVariable, ReadVariable(kTokensVariable)}},
                  .grace = std::chrono::seconds(2)};
  for (const auto& [flag, value] : options.passed_on) {
    if (!value.empty()) command.arguments.append_range(std::array{flag, value});
  }
  if (options.insecure) command.arguments.emplace_back("--insecure");
  return command;
}

}  // namespace

Expected<ExitStatus> Web(const WebCommandOptions& options, const std::stop_token& stop) {
  if (options.listen.empty()) return Invalid("--listen needs an address of the form HOST:PORT");
  const auto farm = TRY(LocalFarm::Join(HomeFolder(), stop, LocalFarm::Part::kReader));
  std::optional<Expected<File>> announcement;
  const auto relay = [&](std::string_view line) {
    static const RE2 ready(R"(pages are at (\S+)$)");
    std::string url;
    if (announcement || !RE2::PartialMatch(line, ready, &url)) {
      std::fputs(std::format("{}\n", line).c_str(), stderr);
      return;
    }
    announcement = AnnouncePages(*farm, url);
    if (!*announcement) Say("reports will not link here: " + announcement->error().message);
    Say(std::format("pages are at {} until you press Ctrl-C", url));
  };
  const Exit exit = TRY(RunToEnd(PageServer(options, *farm), kNoTimeout, stop, relay));
  if (stop.stop_requested()) return ExitStatus::kClean;
  // It has said why.
  if (exit.cause == Exit::Cause::kStatus) return static_cast<ExitStatus>(exit.code);
  return Failed("the server of the pages {}", exit.Describe());
}

}  // namespace opgrid
