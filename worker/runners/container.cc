#include "worker/runners/container.h"

#include <absl/strings/str_replace.h>
#include <re2/re2.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <optional>
#include <ranges>

#include "shared/base/digest.h"
#include "shared/base/text.h"
#include "shared/toolchains/docker.h"
#include "worker/runners/runner.h"

namespace opgrid {
namespace {

namespace fs = std::filesystem;

constexpr int kMostProcesses = 2048;

std::string UserLabel() { return std::format("opgrid.user={}", getuid()); }

/// A rootless engine maps its user to root, and any other id to one that cannot write our files.
Expected<std::string> OwnUserInside() {
  static std::atomic<std::optional<bool>> is_rootless;
  if (!is_rootless.load()) {
    const auto options = TRY(Docker({"info", "--format", "{{.SecurityOptions}}"}));
    is_rootless = Join(options).contains("rootless");
  }
  return is_rootless.load() == true ? "0:0" : std::format("{}:{}", getuid(), getgid());
}

/// At the same path inside, so that no request needs translating. The option is a CSV record.
std::string Mount(const fs::path& folder, bool writable) {
  return std::format(R"(--mount=type=bind,"source={0}","target={0}"{1})",
                     absl::StrReplaceAll(folder.native(), {{"\"", "\"\""}}),
                     writable ? "" : ",readonly");
}

}  // namespace

Container::Container() : name_("opgrid-" + RandomHex(16)) {}

Container::~Container() {
  // One that stays is swept by a later worker.
  std::ignore = Docker({"rm", "--force", name_});
}

Expected<Command> Container::Create(const Command& tool, const Toolchain& toolchain,
                                    const fs::path& scratch) const {
  std::vector<std::string> arguments = {
      "create",
      "--name=" + name_,
      "--label=" + UserLabel(),
      "--label=opgrid.scratch=" + scratch.native(),
      "--label=opgrid.toolchain=" + toolchain.id().Text(),
      "--interactive",
      "--init",
      "--pull=never",
      // A flood would otherwise fill the daemon's disk.
      "--log-driver=none",
      "--network=none",
      "--cap-drop=ALL",
      "--security-opt=no-new-privileges",
      "--ulimit=core=0",
      "--user=" + TRY(OwnUserInside()),
      std::format("--memory={}", tool.memory_limit),
      std::format("--memory-swap={}", tool.memory_limit),
      std::format("--pids-limit={}", kMostProcesses),
      "--workdir=" + tool.folder.native(),
      "--env=HOME=/tmp",
      Mount(scratch, /*writable=*/true),
      Mount(AdapterFolder(), /*writable=*/false),
  };
  if (toolchain.recipe().gpu) arguments.emplace_back("--gpus=all");
  const std::string here = toolchain.recipe().Host().file.parent_path();
  const auto names_here = [&](const std::string& text) { return text.contains(here); };
  if (std::ranges::any_of(tool.arguments, names_here) ||
      std::ranges::any_of(std::views::values(tool.environment), names_here)) {
    arguments.push_back(Mount(here, /*writable=*/false));
  }
  for (const auto& [name, value] : tool.environment) {
    arguments.push_back(std::format("--env={}={}", name, value));
  }
  arguments.insert(arguments.end(),
                   {"--entrypoint=" + tool.arguments.front(), "--", toolchain.image()});
  arguments.append_range(tool.arguments | std::views::drop(1));
  // After a `docker run` that is killed early, the container may appear later than its removal.
  TRY(Docker(arguments));
  return Command{.arguments = {"docker", "start", "--attach", "--interactive", name_}};
}

Expected<Exit> Container::Explain(const Exit& client) const {
  using enum Exit::Cause;
  if (client.cause == kTimeout || client.cause == kStopped || client.Succeeded()) return client;
  if (client.cause != kStatus) return Failed("docker {}", client.Describe());

  // The client's own statuses, 125 to 127, are ones that a tool can imitate.
  static const RE2 pattern(R"((\w+) (\w+) (\d+) ?(.*))");
  const auto lines = TRY(Docker(
      {"container", "inspect", "--format",
       "{{.State.Status}} {{.State.OOMKilled}} {{.State.ExitCode}} {{.State.Error}}", name_}));
  std::string state;
  std::string over_memory;
  std::string failure;
  int status = 0;
  if (lines.empty() ||
      !RE2::FullMatch(lines.back(), pattern, &state, &over_memory, &status, &failure) ||
      state != "exited" || !failure.empty()) {
    return Failed("docker lost the container, or could not start it: {}", failure);
  }
  if (over_memory == "true") return Exit{kMemory};
  if (status == kSignalBase + SIGKILL || status == kSignalBase + SIGTERM) {
    return Failed("the container was killed from outside");
  }
  if (status > kSignalBase && status <= kSignalBase + SIGSYS) {
    return Exit{kSignal, status - kSignalBase};
  }
  return Exit{kStatus, status};
}

void SweepContainers(bool (*is_dead)(const fs::path& scratch)) {
  const auto containers = Docker({"ps", "--all", "--filter=label=" + UserLabel(),
                                  R"(--format={{.ID}} {{.Label "opgrid.scratch"}})"});
  for (const std::string& line : containers.value_or(std::vector<std::string>())) {
    const size_t space = line.find(" /");
    if (space != std::string::npos && is_dead(line.substr(space + 1))) {
      std::ignore = Docker({"rm", "--force", line.substr(0, space)});
    }
  }
}

}  // namespace opgrid
