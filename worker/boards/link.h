#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "shared/base/error.h"
#include "shared/toolchains/boards_file.h"

namespace opgrid {

/// The way to one board. An error of kind kUnavailable means that the board gave no answer, or not
/// all of it; any other, that it answered with a failure. One thread uses it at a time.
class Link {
 public:
  explicit Link(const BoardSettings& board) : board_(board) {}
  virtual ~Link() = default;

  /// Runs a line of POSIX shell on the board.
  Expected<> Run(std::string_view script, std::chrono::milliseconds timeout,
                 const std::stop_token& stop);

  /// Runs `prepare` on the board, then copies a folder to `remote`, which must not exist.
  virtual Expected<> Push(std::string_view prepare, const std::filesystem::path& local,
                          const std::string& remote, const std::stop_token& stop) = 0;
  /// Copies a folder to `local`, which must not exist.
  virtual Expected<> Pull(const std::string& remote, const std::filesystem::path& local,
                          const std::stop_token& stop) = 0;
  /// Does what this machine can to reach a board that is new, or has been out of reach.
  virtual void Reconnect(const std::stop_token& /*stop*/) {}

 protected:
  /// The arguments that hand `line` to whatever shell the board logs in with.
  virtual std::vector<std::string> ShellCommand(const std::string& line) const = 0;

  /// Runs a program of this machine that copies files.
  Expected<> Copy(std::vector<std::string> arguments, const std::stop_token& stop) const;

  const BoardSettings& board() const { return board_; }

 private:
  const BoardSettings& board_;
};

std::unique_ptr<Link> MakeSshLink(const BoardSettings& board);
std::unique_ptr<Link> MakeAdbLink(const BoardSettings& board);

/// One word to a POSIX shell.
std::string ShellWord(std::string_view text);

}  // namespace opgrid
