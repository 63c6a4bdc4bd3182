#include "shared/program/program.h"

#include <CLI/CLI.hpp>
#include <sched.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <ranges>
#include <sstream>

#include "shared/base/text.h"
#include "shared/terminal/terminal.h"

namespace opgrid {
namespace {

int Complain(std::string_view message, ExitStatus status) {
  for (const auto line : std::views::split(message, '\n')) {
    std::fprintf(stderr, "opgrid: %s\n", Printable(std::string_view(line)).c_str());
  }
  return std::to_underlying(status);
}

/// Large files are mapped, and a read past the new end of one that was cut short is this signal.
void ExplainBusErrors() {
  struct sigaction action{};
  action.sa_flags = SA_SIGINFO | SA_RESETHAND;
  action.sa_sigaction = [](int signal, siginfo_t* info, void* /*context*/) {
    if (info->si_code != BUS_ADRERR) {
      raise(signal);
      return;
    }
    constexpr std::string_view kMessage =
        "opgrid: a file changed while it was being read, or its disk failed; try again\n";
    std::ignore = write(STDERR_FILENO, kMessage.data(), kMessage.size());
    _exit(std::to_underlying(ExitStatus::kIncomplete));
  };
  sigaction(SIGBUS, &action, nullptr);
}

/// Child processes work in other folders.
void MakeTemporaryFolderAbsolute() {
  const char* folder = std::getenv("TMPDIR");
  if (folder == nullptr || *folder == '\0') return;
  setenv("TMPDIR", std::filesystem::absolute(folder).c_str(), /*replace=*/1);
}

}  // namespace

int RunProgram(CLI::App& app, int argc, char** argv,
               const std::function<Expected<ExitStatus>()>& run) {
  app.set_version_flag("--version", "opgrid " OPGRID_VERSION);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help) {
    std::ostringstream text;
    app.exit(help, text);
    Print(text.str());
    const Expected<> printed = CheckPrinted();
    return printed ? 0 : Complain(printed.error().message, ExitStatus::kIncomplete);
  } catch (const CLI::ParseError& error) {
    return Complain(std::format("{} (see --help)", error.what()), ExitStatus::kBadInput);
  }
  const Expected<ExitStatus> status = run().and_then(
      [](ExitStatus own) { return CheckPrinted().transform([own] { return own; }); });
  if (status) return std::to_underlying(*status);
  const auto& [kind, message] = status.error();
  const bool is_ours = kind != Error::Kind::kInvalid && kind != Error::Kind::kNotFound;
  return Complain(message, is_ours ? ExitStatus::kIncomplete : ExitStatus::kBadInput);
}

int GuardMain(int (*main)(int, char**), int argc, char** argv) noexcept {
  try {
    ExplainBusErrors();
    MakeTemporaryFolderAbsolute();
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
