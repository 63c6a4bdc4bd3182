#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "shared/base/error.h"
#include "shared/toolchains/toolchain.h"

namespace opgrid {

/// One entry of a worker's boards file. docs/boards.md describes the keys.
struct BoardSettings {
  enum class Transport { kSsh, kAdb };

  std::string name;
  Transport transport = Transport::kSsh;
  /// ssh's destination, or adb's serial.
  std::string address;
  /// More arguments for ssh or adb.
  std::vector<std::string> options;
  /// The ids of those that run on it.
  std::vector<std::string> toolchains;

  /// On the board. It holds only letters, digits and "/._-", so no shell needs it quoted.
  std::string folder;
  std::map<std::string, std::string> environment;
  /// A shell script for the board.
  std::string health;
  /// A program of this machine, and its arguments.
  std::vector<std::string> reset;

  std::chrono::milliseconds link_timeout = std::chrono::seconds(30);
  std::chrono::milliseconds copy_timeout = std::chrono::minutes(10);
  std::chrono::milliseconds boot_timeout = std::chrono::minutes(3);
  std::chrono::milliseconds recheck = std::chrono::minutes(1);

  /// Equal for two entries that plainly reach the same device.
  std::string Route() const;
};

/// The boards of `file` that run one of `toolchains`. Fails unless each toolchain that needs a
/// board has one. An empty `file` lists none.
Expected<std::vector<BoardSettings>> ChooseBoards(const std::filesystem::path& file,
                                                  const std::vector<Toolchain>& toolchains);

}  // namespace opgrid
