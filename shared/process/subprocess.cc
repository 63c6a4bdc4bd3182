#include "shared/process/subprocess.h"

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <ranges>

#include "shared/base/credential_variables.h"
#include "shared/base/locations.h"
#include "shared/process/guard_protocol.h"
#include "shared/process/process_tree.h"

namespace opgrid {
namespace {

namespace asio = boost::asio;
using Clock = std::chrono::steady_clock;
using Descriptor = asio::posix::stream_descriptor;

// Oversleeping by more than this means that we were suspended, perhaps with the whole machine.
constexpr std::chrono::milliseconds kLongestNap{250};

std::vector<std::string> MergeEnvironment(const std::map<std::string, std::string>& added) {
  std::vector<std::string> merged;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view setting = *entry;
    const std::string name(setting.substr(0, setting.find('=')));
    if (!added.contains(name) && !std::ranges::contains(kCredentialVariables, name)) {
      merged.emplace_back(setting);
    }
  }
  for (const auto& [name, value] : added) merged.push_back(std::format("{}={}", name, value));
  return merged;
}

std::vector<char*> NullTerminated(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

Expected<pid_t> SpawnGuard(const Command& command, int input, int output, int guard_socket) {
  std::vector<std::string> arguments = {ProgramPath("opgrid-guard"),
                                        std::to_string(command.memory_limit),
                                        std::to_string(command.grace.count()), command.folder};
  arguments.append_range(command.arguments);
  std::vector<std::string> environment = MergeEnvironment(command.environment);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&actions, guard_socket, kGuardSocket);

  // In a session of its own, the child gets no Ctrl-C, which would read as a crash.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t every_signal;
  sigfillset(&every_signal);
  posix_spawnattr_setsigdefault(&attributes, &every_signal);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF);

  pid_t pid = 0;
  const int failure =
      posix_spawn(&pid, arguments[0].c_str(), &actions, &attributes,
                  NullTerminated(arguments).data(), NullTerminated(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  errno = failure;
  if (failure != 0) return SystemError("start", arguments[0]);
  return pid;
}

/// glibc has sigabbrev_np only since 2.32.
std::string SignalName(int signal) {
  static const std::map<int, std::string> names = {
      {SIGABRT, "SIGABRT"}, {SIGBUS, "SIGBUS"},   {SIGFPE, "SIGFPE"},   {SIGILL, "SIGILL"},
      {SIGKILL, "SIGKILL"}, {SIGSEGV, "SIGSEGV"}, {SIGTERM, "SIGTERM"}, {SIGTRAP, "SIGTRAP"}};
  return names.contains(signal) ? names.at(signal) : std::format("signal {}", signal);
}

Exit ToExit(const GuardReport& report) {
  using enum Exit::Cause;
  if (report.launch_errno != 0) return {kLaunch, report.launch_errno};
  if (report.over_memory) return {kMemory};
  if (WIFSIGNALED(report.wait_status)) return {kSignal, WTERMSIG(report.wait_status)};
  return {kStatus, WEXITSTATUS(report.wait_status)};
}

/// Calls `handler` once `descriptor` is ready, unless such a call is already due.
void WhenReady(Descriptor& descriptor, Descriptor::wait_type event, bool& waiting, auto handler) {
  if (std::exchange(waiting, true)) return;
  descriptor.async_wait(event, [&waiting, handler](boost::system::error_code error) {
    waiting = false;
    if (!error) handler();
  });
}

}  // namespace

struct Subprocess::State {
  ~State() {
    if (guard == 0) return;
    Terminate(Exit::Cause::kStopped);
    boost::system::error_code ignored;
    std::ignore = output.close(ignored);
    waitpid(guard, nullptr, 0);
  }

  void Terminate(Exit::Cause cause) {
    if (exit || terminated_for) return;
    terminated_for = Exit{cause};
    if (cause == Exit::Cause::kTimeout &&
        std::ranges::any_of(ListDescendants(guard), &Descendant::is_stopped)) {
      terminated_for->code = SIGSTOP;
    }
    shutdown(guard_socket.native_handle(), SHUT_WR);
  }

  /// Sleeps until there is progress or `deadline` passes.
  void Wait(Clock::time_point deadline) {
    if (output.is_open()) {
      WhenReady(output, Descriptor::wait_read, waiting_for_output, [this] { ReadOutput(); });
    }
    if (!unsent.empty()) {
      WhenReady(input, Descriptor::wait_write, waiting_for_input, [this] { WriteInput(); });
    }
    WhenReady(guard_socket, Descriptor::wait_read, waiting_for_report, [this] { ReadReport(); });
    io.restart();
    io.run_one_until(deadline);
  }

  bool ReadOutput() {
    if (!output.is_open()) return false;
    std::array<char, 1 << 16> buffer;
    const ssize_t size = read(output.native_handle(), buffer.data(), buffer.size());
    if (size == 0) output.close();
    if (size <= 0) return false;
    received.erase(0, std::exchange(consumed, 0));
    received.append(buffer.data(), size);
    return true;
  }

  void WriteInput() {
    const ssize_t size =
        send(input.native_handle(), unsent.data(), unsent.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    // A child that has closed its input reports that through its exit.
    if (size < 0 && errno != EAGAIN) unsent.clear();
    if (size > 0) unsent.erase(0, size);
  }

  void ReadReport() {
    GuardReport report;
    const ssize_t size = recv(guard_socket.native_handle(), &report, sizeof(report), MSG_DONTWAIT);
    if (size < 0 && errno == EAGAIN) return;
    // Without a report the guard itself was killed, and the command with it.
    exit = size == sizeof(report) ? ToExit(report) : Exit{Exit::Cause::kSignal, SIGKILL};
    if (terminated_for) exit = terminated_for;
    // Bounded, since a writer that escaped the guard could go on for ever.
    for (int reads = 0; reads < 64 && ReadOutput();) ++reads;
  }

  std::optional<std::string_view> NextLine() {
    const std::string_view pending = std::string_view(received).substr(consumed, kLongestLine);
    const size_t end = pending.find('\n');
    if (end == std::string_view::npos && pending.size() < kLongestLine &&
        (!exit || pending.empty())) {
      return std::nullopt;
    }
    std::string_view line = pending.substr(0, end);
    consumed += line.size() + (end == std::string_view::npos ? 0 : 1);
    if (line.ends_with('\r')) line.remove_suffix(1);
    return line;
  }

  asio::io_context io{1};
  Descriptor input{io};
  Descriptor output{io};
  Descriptor guard_socket{io};
  pid_t guard = 0;
  bool waiting_for_input = false;
  bool waiting_for_output = false;
  bool waiting_for_report = false;

  std::string unsent;
  std::string received;
  size_t consumed = 0;
  std::optional<Exit> terminated_for;
  std::optional<Exit> exit;
};

bool Exit::WasDisturbed() const {
  if (cause == Cause::kTimeout) return code == SIGSTOP;
  return cause == Cause::kSignal &&
         (code == SIGKILL || code == SIGTERM || code == SIGINT || code == SIGHUP);
}

std::string Exit::Describe() const {
  switch (cause) {
    case Cause::kStatus:
      return std::format("exited with status {}", code);
    case Cause::kSignal:
      return "was killed by " + SignalName(code);
    case Cause::kLaunch:
      return std::format("could not be started: {}", std::generic_category().message(code));
    case Cause::kMemory:
      return "went over its memory limit";
    case Cause::kTimeout:
      return "went over its time limit";
    case Cause::kStopped:
      return "was stopped";
  }
  std::unreachable();
}

Subprocess::Subprocess(std::unique_ptr<State> state) : state_(std::move(state)) {}
Subprocess::Subprocess(Subprocess&&) noexcept = default;
Subprocess& Subprocess::operator=(Subprocess&&) noexcept = default;
Subprocess::~Subprocess() = default;

Expected<Subprocess> Subprocess::Start(const Command& command) try {
  auto state = std::make_unique<State>();
  Descriptor child_input(state->io);
  Descriptor child_output(state->io);
  Descriptor child_guard_socket(state->io);

  std::array<int, 2> ends{};
  for (auto [ours, theirs] : {std::pair(&state->input, &child_input),
                              std::pair(&state->guard_socket, &child_guard_socket)}) {
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
      return SystemError("create", "a socket");
    }
    ours->assign(ends[0]);
    theirs->assign(ends[1]);
  }
  // A pipe, because tools open /dev/stdout, and that fails on a socket.
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return SystemError("create", "a pipe");
  state->output.assign(ends[0]);
  child_output.assign(ends[1]);
  state->output.non_blocking(true);

  state->guard = TRY(SpawnGuard(command, child_input.native_handle(), child_output.native_handle(),
                                child_guard_socket.native_handle()));
  return Subprocess(std::move(state));
} catch (const boost::system::system_error& error) {
  return Failed("cannot start a process: {}", error.what());
}

void Subprocess::Send(std::string_view bytes) { state_->unsent += bytes; }

void Subprocess::CloseInput() { shutdown(state_->input.native_handle(), SHUT_WR); }

std::optional<Exit> Subprocess::ReadLines(std::chrono::milliseconds timeout,
                                          const std::stop_token& stop, const LineHandler& on_line) {
  State& state = *state_;
  Clock::time_point last_awake = Clock::now();
  Clock::time_point deadline = last_awake + timeout;
  const std::stop_callback wake(stop, [&state] { asio::post(state.io, [] {}); });
  while (true) {
    while (const auto line = state.NextLine()) {
      if (!on_line(*line) && !state.terminated_for) return std::nullopt;
    }
    if (state.exit) return state.exit;
    if (stop.stop_requested()) state.Terminate(Exit::Cause::kStopped);
    const Clock::time_point now = Clock::now();
    if (const auto away = now - std::exchange(last_awake, now); away > 2 * kLongestNap) {
      deadline += away;
    }
    if (now >= deadline) state.Terminate(Exit::Cause::kTimeout);
    state.Wait(state.terminated_for ? now + kNoTimeout : std::min(deadline, now + kLongestNap));
  }
}

Expected<Exit> RunToEnd(const Command& command, std::chrono::milliseconds timeout,
                        const std::stop_token& stop,
                        const std::function<void(std::string_view)>& on_line) {
  Subprocess process = TRY(Subprocess::Start(command));
  process.CloseInput();
  return *process.ReadLines(timeout, stop, [&](std::string_view line) {
    on_line(line);
    return true;
  });
}

std::optional<std::filesystem::path> FindProgram(std::string_view name,
                                                 std::string_view search_path) {
  if (name.contains('/')) search_path = ".";
  for (const auto folder : std::views::split(search_path, ':')) {
    const auto candidate = std::filesystem::path(std::string_view(folder)) / name;
    std::error_code error;
    if (is_regular_file(candidate, error) && access(candidate.c_str(), X_OK) == 0) {
      return absolute(candidate);
    }
  }
  return std::nullopt;
}

std::string OwnSearchPath() {
  const char* path = std::getenv("PATH");
  return path == nullptr ? "/usr/bin:/bin" : path;
}

}  // namespace opgrid
