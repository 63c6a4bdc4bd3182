#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "shared/base/error.h"

namespace opgrid {

struct Command {
  /// The program, looked up in the child's PATH, then its arguments. No shell is involved.
  std::vector<std::string> arguments;
  std::filesystem::path folder = ".";
  /// Added to our own environment.
  std::map<std::string, std::string> environment;
  /// Resident bytes of the command and its descendants together. 0 is no limit.
  uint64_t memory_limit = 0;
  /// How long SIGTERM gets before SIGKILL, when we end it.
  std::chrono::milliseconds grace{0};
};

struct Exit {
  enum class Cause { kStatus, kSignal, kLaunch, kMemory, kTimeout, kStopped };

  Cause cause = Cause::kStatus;
  /// The exit status, the signal, or the errno of the launch. For a timeout, SIGSTOP if someone had
  /// suspended the command.
  int code = 0;

  bool Succeeded() const { return cause == Cause::kStatus && code == 0; }
  /// A signal that programs do not send themselves ended or held it, so its input is not to blame.
  bool WasDisturbed() const;
  /// Completes "the process …": "was killed by SIGSEGV".
  std::string Describe() const;
};

/// A running command. Nothing that it starts survives it, this object or this process.
/// One thread uses it at a time.
class Subprocess {
 public:
  /// Returns false when it has heard enough.
  using LineHandler = std::function<bool(std::string_view)>;

  static constexpr size_t kLongestLine = 4 << 20;

  /// A program that cannot be executed shows up later, as an Exit.
  static Expected<Subprocess> Start(const Command& command);

  Subprocess(Subprocess&&) noexcept;
  Subprocess& operator=(Subprocess&&) noexcept;
  ~Subprocess();

  /// Queues bytes for standard input. They are written during ReadLines.
  void Send(std::string_view bytes);
  void CloseInput();

  /// Passes on standard output and error, merged, a line at a time; a longer line than
  /// kLongestLine comes in pieces. Returns nothing if `on_line` stopped the reading. A timeout or
  /// a stop request ends the command. Time for which this process was suspended does not count.
  std::optional<Exit> ReadLines(std::chrono::milliseconds timeout, const std::stop_token& stop,
                                const LineHandler& on_line);

 private:
  struct State;
  explicit Subprocess(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

inline constexpr std::chrono::milliseconds kNoTimeout = std::chrono::years(100);

/// Runs a command with empty input until it ends.
Expected<Exit> RunToEnd(const Command& command, std::chrono::milliseconds timeout,
                        const std::stop_token& stop,
                        const std::function<void(std::string_view)>& on_line);

/// The executable file that `name` means with this PATH, if there is one.
std::optional<std::filesystem::path> FindProgram(std::string_view name,
                                                 std::string_view search_path);
std::string OwnSearchPath();

}  // namespace opgrid
