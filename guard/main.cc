// opgrid-guard MEMORY_BYTES GRACE_MS FOLDER COMMAND...
//
// Runs a command in a process group of its own and lets nothing that it starts outlive it. A
// process group alone would miss daemons, which leave it; as a subreaper, the guard inherits them.

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "shared/process/guard_protocol.h"
#include "shared/process/process_tree.h"

namespace opgrid {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

constexpr milliseconds kMemoryCheckInterval{200};

/// hiredis and other libraries open descriptors that a child would inherit.
void CloseInheritedDescriptors() {
  std::vector<int> descriptors;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    descriptors.push_back(std::stoi(entry.path().filename()));
  }
  for (const int descriptor : descriptors) {
    if (descriptor > kGuardSocket) close(descriptor);
  }
  fcntl(kGuardSocket, F_SETFD, FD_CLOEXEC);
}

/// Returns the command's id, or -1 with errno set.
pid_t Launch(const char* folder, char** command) {
  std::array<int, 2> failure{};
  if (pipe2(failure.data(), O_CLOEXEC) != 0) return -1;
  const pid_t pid = fork();
  if (pid == 0) {
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    // Crashes are routine here, and a core file costs seconds.
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    if (chdir(folder) == 0) execvp(command[0], command);
    const int cause = errno;
    _exit(write(failure[1], &cause, sizeof(cause)) < 0 ? 126 : 127);
  }
  int cause = errno;
  close(failure[1]);
  const bool failed = pid < 0 || read(failure[0], &cause, sizeof(cause)) > 0;
  close(failure[0]);
  errno = cause;
  return failed ? -1 : pid;
}

bool IsOverMemory(uint64_t limit) {
  // Listing every process is slow, and needless while all of them together have less.
  const auto anonymous = ReadKernelFigure("/proc/meminfo", "AnonPages:");
  const auto mapped = ReadKernelFigure("/proc/meminfo", "Mapped:");
  if (anonymous && mapped && (*anonymous + *mapped) << 10 <= limit) return false;
  uint64_t resident = 0;
  const std::vector<Descendant> processes = ListDescendants(getpid());
  for (const Descendant& process : processes) resident += process.resident_bytes;
  if (resident <= limit) return false;
  // That counted the pages which forks share once for each. The exact sum is slow to get.
  uint64_t shares = 0;
  for (const Descendant& process : processes) shares += ShareOfMemory(process.pid);
  return shares > limit;
}

/// Reaps every child that has ended. Returns the command's status if it is among them.
std::optional<int> Reap(pid_t command) {
  std::optional<int> command_status;
  int status = 0;
  for (pid_t pid = 0; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
    if (pid == command) command_status = status;
  }
  return command_status;
}

GuardReport Watch(pid_t command, int signals, uint64_t memory_limit, milliseconds grace) {
  GuardReport report;
  std::array<pollfd, 2> events = {{{signals, POLLIN, 0}, {kGuardSocket, POLLIN, 0}}};
  std::optional<Clock::time_point> kill_at;
  Clock::time_point next_memory_check = Clock::now() + kMemoryCheckInterval;
  while (true) {
    const bool has_timer = memory_limit > 0 || kill_at;
    poll(events.data(), kill_at ? 1 : 2, has_timer ? kMemoryCheckInterval.count() : -1);
    signalfd_siginfo received{};
    const bool signalled =
        read(signals, &received, sizeof(received)) > 0 && received.ssi_signo != SIGCHLD;
    if (const auto status = Reap(command)) {
      report.wait_status = *status;
      return report;
    }

    const Clock::time_point now = Clock::now();
    if (!kill_at && (signalled || events[1].revents != 0)) {
      kill_at = now + grace;
      if (grace > milliseconds::zero()) kill(command, SIGTERM);
    }
    if (memory_limit > 0 && now >= next_memory_check) {
      next_memory_check = now + kMemoryCheckInterval;
      report.over_memory |= IsOverMemory(memory_limit);
    }
    if (report.over_memory || (kill_at && now >= *kill_at)) kill(command, SIGKILL);
  }
}

void KillLeftovers() {
  // Each round's orphans become our children, so this ends only when no descendant is left.
  while (waitpid(-1, nullptr, WNOHANG) >= 0) {
    bool killed = false;
    for (const Descendant& process : ListDescendants(getpid())) {
      killed |= kill(process.pid, SIGKILL) == 0;
    }
    // What remains belongs to another user, as after sudo.
    if (!killed) return;
    usleep(1000);
  }
}

int Guard(char** arguments) {
  CloseInheritedDescriptors();
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  sigset_t handled;
  sigemptyset(&handled);
  for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGTERM}) sigaddset(&handled, signal);
  sigprocmask(SIG_BLOCK, &handled, nullptr);
  const int signals = signalfd(-1, &handled, SFD_CLOEXEC | SFD_NONBLOCK);

  GuardReport report;
  const pid_t command = Launch(arguments[3], arguments + 4);
  if (command < 0) {
    report.launch_errno = errno;
  } else {
    report = Watch(command, signals, std::strtoull(arguments[1], nullptr, 10),
                   milliseconds(std::strtoll(arguments[2], nullptr, 10)));
  }
  KillLeftovers();
  return write(kGuardSocket, &report, sizeof(report)) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

}  // namespace
}  // namespace opgrid

int main(int argc, char** argv) { return argc < 5 ? 2 : opgrid::Guard(argv); }
