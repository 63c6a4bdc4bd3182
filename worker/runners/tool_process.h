#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "shared/base/error.h"
#include "shared/process/subprocess.h"
#include "shared/toolchains/toolchain.h"
#include "worker/runners/container.h"

namespace opgrid {

/// A toolchain's command or adapter, running wherever that toolchain runs: here, or in its image.
class ToolProcess {
 public:
  /// `scratch` is the worker's folder, which holds every task's.
  static Expected<ToolProcess> Start(const Toolchain& toolchain, const Command& command,
                                     const std::filesystem::path& scratch);

  void Send(std::string_view bytes) { process_.Send(bytes); }
  void CloseInput() { process_.CloseInput(); }

  /// As Subprocess::ReadLines, but an end that was not the tool's doing is an error.
  Expected<std::optional<Exit>> ReadLines(std::chrono::milliseconds timeout,
                                          const std::stop_token& stop,
                                          const Subprocess::LineHandler& on_line);

 private:
  ToolProcess(std::unique_ptr<Container> container, Subprocess process)
      : container_(std::move(container)), process_(std::move(process)) {}

  /// Null for a tool on this machine.
  std::unique_ptr<Container> container_;
  Subprocess process_;
};

}  // namespace opgrid
