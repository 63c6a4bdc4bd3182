#include "cli/farm/own_worker.h"

#include <cstdlib>

#include "cli/farm/await_run.h"
#include "cli/farm/run_client.h"
#include "cli/farm/supervisor.h"
#include "shared/base/credential_variables.h"
#include "shared/base/locations.h"
#include "shared/base/user_news.h"
#include "shared/terminal/terminal.h"

namespace opgrid {
namespace {

void PassOnCredentials(const Endpoint& server, Command& command) {
  if (!server.token_file.empty()) {
    command.arguments.push_back("--token-file=" + server.token_file.native());
  }
  if (!server.tls_ca.empty()) command.arguments.push_back("--tls-ca=" + server.tls_ca.native());
  if (server.insecure) command.arguments.emplace_back("--insecure");
  for (const char* variable : {kTokenVariable, kTokenFileVariable, kTlsCaVariable}) {
    if (const char* value = std::getenv(variable)) command.environment[variable] = value;
  }
}

Command WorkerCommand(const OwnWorker& worker, const std::string& address) {
  const ToolchainFlags& flags = worker.toolchains;
  Command command{.arguments = {ProgramPath("opgrid-worker"), "--server", address, "--pool",
                                worker.pool, "--jobs", std::to_string(worker.jobs), "--drain", "0"},
                  .grace = std::chrono::seconds(10)};
  command.environment[kUserNewsVariable] = "1";
  for (const std::string& toolchain : flags.toolchains) {
    command.arguments.push_back("--toolchain=" + toolchain);
  }
  for (const std::string& image : flags.images) command.arguments.push_back("--image=" + image);
  if (flags.docker) command.arguments.emplace_back("--docker");
  if (!flags.boards.empty()) command.arguments.push_back("--boards=" + flags.boards);
  if (!worker.has_second_opinion) command.arguments.emplace_back("--no-second-opinion");
  if (!worker.server.address.empty()) PassOnCredentials(worker.server, command);
  command.arguments.append_range(worker.more_arguments);
  return command;
}

/// A board that is being reset would otherwise look like a run that hangs.
void RelayBoardNews(std::string_view line) {
  if (line.starts_with(kUserNewsPrefix)) Say(line.substr(kUserNewsPrefix.size()));
}

/// Returns whether the run ended by itself. The worker has reported all that it finished.
Expected<bool> AwaitWithWorker(const Connection& coordinator, const std::string& run,
                               const OwnWorker& worker, const std::stop_token& stop) {
  std::stop_source stop_waiting;
  const std::stop_callback on_signal(stop, [&] { stop_waiting.request_stop(); });
  const Supervisor supervisor(WorkerCommand(worker, coordinator.address), RelayBoardNews,
                              [&](const Error& error) {
                                Say(error.message);
                                stop_waiting.request_stop();
                              });
  return AwaitRun(coordinator, run, stop_waiting.get_token());
}

}  // namespace

Expected<> WorkOn(const Connection& coordinator, const std::string& run, const OwnWorker& worker,
                  const std::stop_token& stop) {
  if (TRY(AwaitWithWorker(coordinator, run, worker, stop))) return {};
  TRY(CancelRun(coordinator, run));
  TRY(AwaitRun(coordinator, run, {}));
  return {};
}

}  // namespace opgrid
