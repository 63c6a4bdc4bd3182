#include "worker/runners/tool_process.h"

namespace opgrid {

Expected<ToolProcess> ToolProcess::Start(const Toolchain& toolchain, const Command& command,
                                         const std::filesystem::path& scratch) {
  if (toolchain.image().empty()) return ToolProcess(nullptr, TRY(Subprocess::Start(command)));
  auto container = std::make_unique<Container>();
  const Command start = TRY(container->Create(command, toolchain, scratch));
  Subprocess client = TRY(Subprocess::Start(start));
  return ToolProcess(std::move(container), std::move(client));
}

Expected<std::optional<Exit>> ToolProcess::ReadLines(std::chrono::milliseconds timeout,
                                                     const std::stop_token& stop,
                                                     const Subprocess::LineHandler& on_line) {
  const std::optional<Exit> exit = process_.ReadLines(timeout, stop, on_line);
  if (!exit || !container_) return exit;
  return container_->Explain(*exit);
}

}  // namespace opgrid
