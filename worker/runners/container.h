#pragma once

#include <filesystem>
#include <string>

#include "shared/base/error.h"
#include "shared/process/subprocess.h"
#include "shared/toolchains/toolchain.h"

namespace opgrid {

/// One container, removed with this object. Killing the docker client would leave it running.
class Container {
 public:
  Container();
  Container(const Container&) = delete;
  Container& operator=(const Container&) = delete;
  ~Container();

  /// Gives the docker command that runs `tool` in it. It can write to the worker's `scratch`.
  Expected<Command> Create(const Command& tool, const Toolchain& toolchain,
                           const std::filesystem::path& scratch) const;

  /// How the tool ended, given how the docker client did. An error if that was not the tool's
  /// doing.
  Expected<Exit> Explain(const Exit& client) const;

 private:
  std::string name_;
};

/// Removes this user's containers whose worker is dead, which `is_dead` tells from its folder.
void SweepContainers(bool (*is_dead)(const std::filesystem::path& scratch));

}  // namespace opgrid
