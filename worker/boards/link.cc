#include "worker/boards/link.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include <deque>
#include <optional>

#include "shared/base/digest.h"
#include "shared/base/text.h"
#include "shared/base/units.h"
#include "shared/process/subprocess.h"

namespace opgrid {
namespace {

/// The end of a program's output, on one line.
class LastWords {
 public:
  void Add(std::string_view line) {
    constexpr size_t kLines = 3;
    constexpr size_t kLongest = 200;
    line = absl::StripAsciiWhitespace(line);
    if (!line.empty()) lines_.push_back(Shorten(Printable(line), kLongest));
    if (lines_.size() > kLines) lines_.pop_front();
  }

  std::string Or(std::string_view silence) const {
    return lines_.empty() ? std::string(silence) : Join(lines_, "; ");
  }

 private:
  std::deque<std::string> lines_;
};

std::unexpected<Error> NoAnswer(std::string_view program, const Exit& exit,
                                std::chrono::milliseconds timeout, const LastWords& words) {
  if (exit.cause == Exit::Cause::kTimeout) {
    return Unavailable("no answer within {}", FormatDuration(timeout));
  }
  return Unavailable("{}", words.Or(std::format("{} {}", program, exit.Describe())));
}

}  // namespace

Expected<> Link::Run(std::string_view script, std::chrono::milliseconds timeout,
                     const std::stop_token& stop) {
  // ssh's own 255 is a status that a command can have too, and old adb daemons pass on none.
  const std::string marker = std::format("opgrid-{}:", RandomHex(12));
  const std::string marked = std::format("({}) </dev/null 2>&1; echo {}$?", script, marker);
  const Command command{.arguments = ShellCommand("sh -c " + ShellWord(marked))};
  LastWords words;
  std::optional<std::string> status;
  const Exit exit = TRY(RunToEnd(command, timeout, stop, [&](std::string_view line) {
    const size_t start = line.find(marker);
    words.Add(line.substr(0, start));
    if (start == std::string_view::npos) return;
    status = absl::StripAsciiWhitespace(line.substr(start + marker.size()));
  }));
  if (!status) return NoAnswer(command.arguments.front(), exit, timeout, words);
  if (*status == "0") return {};
  return Failed("{}", words.Or("it exited with status " + Printable(*status)));
}

Expected<> Link::Copy(std::vector<std::string> arguments, const std::stop_token& stop) const {
  LastWords words;
  const Exit exit = TRY(RunToEnd({.arguments = std::move(arguments)}, board_.copy_timeout, stop,
                                 [&](std::string_view line) { words.Add(line); }));
  if (exit.Succeeded()) return {};
  return NoAnswer("the copy", exit, board_.copy_timeout, words);
}

std::string ShellWord(std::string_view text) {
  return std::format("'{}'", absl::StrReplaceAll(text, {{"'", R"('\'')"}}));
}

}  // namespace opgrid
