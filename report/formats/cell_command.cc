#include "report/formats/cell_command.h"

#include <format>

#include "report/formats/escaping.h"

namespace opgrid {
namespace {

std::string ServerFlag(std::string_view server) {
  return server.empty() ? "" : " --server " + ShellWord(server);
}

}  // namespace

CellCommand CellCommand::Repro(std::string_view run, std::string_view server) {
  return {"opgrid repro " + ShellWord(run), " -o repro" + ServerFlag(server)};
}

CellCommand CellCommand::Log(std::string_view run, std::string_view server) {
  return {"opgrid log " + ShellWord(run), ServerFlag(server)};
}

std::string CellCommand::For(const Subject& subject, std::string_view toolchain) const {
  const std::string word = ShellWord(subject.key);
  const std::string options = std::format("-t {}{}", ShellWord(toolchain), flags);
  if (subject.key.starts_with('-')) return std::format("{} {} -- {}", start, options, word);
  return std::format("{} {} {}", start, word, options);
}

}  // namespace opgrid
