#include "worker/runners/output_watcher.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include <algorithm>
#include <csignal>

#include "shared/base/text.h"
#include "shared/results/shortage.h"
#include "shared/results/verdict.h"
#include "worker/runners/runner.h"

namespace opgrid {

void OutputWatcher::AddLine(std::string_view raw) {
  // A progress bar ends its lines with a carriage return alone.
  for (const std::string_view line : absl::StrSplit(raw, '\r')) Read(line);
}

bool OutputWatcher::RanShort(const Exit& exit) const {
  return !exit.Succeeded() &&
         (ran_short_ || exit.code == kSignalBase + SIGKILL || exit.code == kSignalBase + SIGTERM);
}

bool OutputWatcher::HasMatch() const {
  return std::ranges::any_of(matches_, [](const auto& line) { return line.has_value(); });
}

v1::Result OutputWatcher::Judge(const Exit& exit) const {
  for (size_t index = 0; index < rules_.size(); ++index) {
    const Rule& rule = rules_[index];
    if (!matches_[index] || (Works(rule.verdict) && !exit.Succeeded())) continue;
    v1::Result result = MakeResult(rule.verdict, *matches_[index]);
    result.set_refused_for(rule.refused_for);
    return result;
  }
  if (exit.Succeeded()) return MakeResult(v1::VERDICT_PASS, "");

  const bool aborted = exit.code == kSignalBase + SIGABRT || exit.code == kSignalBase + SIGSEGV;
  std::string message =
      has_traceback_ || aborted || first_complaint_.empty() ? log_.LastLine() : first_complaint_;
  if (message.empty()) message = "it " + exit.Describe();
  return MakeResult(aborted || has_traceback_ ? v1::VERDICT_CRASH : v1::VERDICT_UNSUPPORTED,
                    message);
}

void OutputWatcher::Read(std::string_view raw) {
  // Not a setting's name, such as errorOnTimingCacheMiss or --fail-fast.
  static const RE2 complaint(
      R"((?i)(error|exception|fail(ed|s|ure)?)([^a-z_-]|$)|unsupport|not support|invalid|cannot)");
  log_.AddLine(raw);
  // Patterns are written for the text that a person sees, without its colour codes.
  std::string cleaned;
  if (raw.contains('\x1b')) raw = cleaned = Printable(raw);
  const std::string_view line = absl::StripAsciiWhitespace(raw);

  for (size_t index = 0; index < rules_.size(); ++index) {
    if (!matches_[index] && RE2::PartialMatch(raw, *rules_[index].match)) matches_[index] = line;
  }
  ran_short_ |= SpeaksOfShortage(line);
  has_traceback_ |= line.contains("Traceback (most recent call last)");
  if (first_complaint_.empty() && RE2::PartialMatch(line, complaint)) first_complaint_ = line;
}

}  // namespace opgrid
