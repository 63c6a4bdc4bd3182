#include "shared/program/program.h"

#include <CLI/CLI.hpp>
#include <sched.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <cstdio>
#include <ranges>

#include "shared/base/text.h"

namespace opgrid {
namespace {

int Complain(std::string_view message, ExitStatus status) {
  for (const auto line : std::views::split(message, '\n')) {
    std::fprintf(stderr, "opgrid: %s\n", Printable(std::string_view(line)).c_str());
  }
  return std::to_underlying(status);
}

}  // namespace

int RunProgram(CLI::App& app, int argc, char** argv,
               const std::function<Expected<ExitStatus>()>& run) {
  app.set_version_flag("--version", "opgrid " OPGRID_VERSION);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help) {
    return app.exit(help);
  } catch (const CLI::ParseError& error) {
    return Complain(std::format("{} (see --help)", error.what()), ExitStatus::kBadInput);
  }
  const Expected<ExitStatus> status = run();
  if (status) return std::to_underlying(*status);
  const auto& [kind, message] = status.error();
  const bool is_ours = kind != Error::Kind::kInvalid && kind != Error::Kind::kNotFound;
  return Complain(message, is_ours ? ExitStatus::kIncomplete : ExitStatus::kBadInput);
}

int GuardMain(int (*main)(int, char**), int argc, char** argv) noexcept {
  try {
    return main(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "opgrid: %s\n", error.what());
    return std::to_underlying(ExitStatus::kIncomplete);
  }
}

size_t CountCores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

void LogToStandardError() {
  spdlog::set_default_logger(spdlog::stderr_logger_mt("opgrid"));
  spdlog::set_pattern("%Y-%m-%d %H:%M:%S %l: %v");
}

}  // namespace opgrid
