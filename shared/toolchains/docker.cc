#include "shared/toolchains/docker.h"

#include "shared/base/text.h"
#include "shared/process/subprocess.h"

namespace opgrid {

Expected<std::vector<std::string>> Docker(const std::vector<std::string>& arguments) {
  Command command{.arguments = {"docker"}};
  command.arguments.append_range(arguments);
  std::vector<std::string> lines;
  const Exit exit = TRY(RunToEnd(command, std::chrono::minutes(2), {}, [&](std::string_view line) {
    if (!line.empty()) lines.emplace_back(line);
  }));
  if (exit.Succeeded()) return lines;
  if (lines.empty()) return Failed("docker {}", exit.Describe());
  return Failed("docker: {}", Join(lines, " "));
}

Expected<std::string> ImageId(const std::string& image) {
  const auto lines = TRY(Docker({"image", "inspect", "--format", "{{.Id}}", "--", image}));
  if (lines.empty()) return Failed("docker gave no id for {}", image);
  return lines.back();
}

}  // namespace opgrid
