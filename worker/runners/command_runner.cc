// Any command-line tool as a toolchain: one process per task, judged by its output and its status.

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include <csignal>
#include <optional>

#include "shared/base/text.h"
#include "shared/process/bounded_log.h"
#include "shared/results/verdict.h"
#include "worker/runners/runner.h"
#include "worker/runners/tool_process.h"

namespace opgrid {
namespace {

/// Reads the output as it comes, since the log keeps only part of a flood.
class OutputWatcher {
 public:
  explicit OutputWatcher(const std::vector<Rule>& rules) : rules_(rules), matches_(rules.size()) {}

  void AddLine(std::string_view raw) {
    // A progress bar ends its lines with a carriage return alone.
    for (const std::string_view line : absl::StrSplit(raw, '\r')) Read(line);
  }

  /// Whether the machine, and not the model, may be why it failed.
  bool RanShort(const Exit& exit) const {
    return !exit.Succeeded() &&
           (ran_short_ || exit.code == kSignalBase + SIGKILL || exit.code == kSignalBase + SIGTERM);
  }

  /// For a process that ended by itself.
  v1::Result Judge(const Exit& exit) const {
    for (size_t index = 0; index < rules_.size(); ++index) {
      const Rule& rule = rules_[index];
      const bool accepts = rule.verdict == v1::VERDICT_PASS || rule.verdict == v1::VERDICT_FALLBACK;
      if (!matches_[index] || (accepts && !exit.Succeeded())) continue;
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

  const BoundedLog& log() const { return log_; }

 private:
  void Read(std::string_view raw) {
    static const RE2 complaint(R"((?i)error|fail|unsupport|not support|exception|invalid|cannot)");
    static const RE2 shortage(
        "No space left on device|Cannot allocate memory|MemoryError|bad_alloc");
    log_.AddLine(raw);
    // Patterns are written for the text that a person sees, without its colour codes.
    std::string cleaned;
    if (raw.contains('\x1b')) raw = cleaned = Printable(raw);
    const std::string_view line = absl::StripAsciiWhitespace(raw);

    for (size_t index = 0; index < rules_.size(); ++index) {
      if (!matches_[index] && RE2::PartialMatch(raw, *rules_[index].match)) matches_[index] = line;
    }
    ran_short_ |= RE2::PartialMatch(line, shortage);
    has_traceback_ |= line.contains("Traceback (most recent call last)");
    if (first_complaint_.empty() && RE2::PartialMatch(line, complaint)) first_complaint_ = line;
  }

  const std::vector<Rule>& rules_;
  /// The first line that each rule matched.
  std::vector<std::optional<std::string>> matches_;
  BoundedLog log_;
  bool has_traceback_ = false;
  bool ran_short_ = false;
  std::string first_complaint_;
};

class CommandRunner final : public Runner {
 public:
  CommandRunner(const Toolchain& toolchain, std::filesystem::path scratch)
      : toolchain_(toolchain), scratch_(std::move(scratch)) {}

  Expected<Answer> Run(const Task& task, const std::stop_token& stop) override {
    Command command = toolchain_.MakeCommand();
    command.folder = task.folder;
    const std::string model = task.folder / task.model;
    for (std::string& argument : command.arguments) {
      absl::StrReplaceAll({{"{model}", model}}, &argument);
    }

    OutputWatcher output(toolchain_.recipe().rules);
    ToolProcess tool = TRY(ToolProcess::Start(toolchain_, command, scratch_));
    tool.CloseInput();
    const Exit exit =
        *TRY(tool.ReadLines(toolchain_.recipe().timeout, stop, [&](std::string_view line) {
          output.AddLine(line);
          return true;
        }));
    Answer answer{.log = output.log().Text()};
    answer.result = exit.cause == Exit::Cause::kStatus
                        ? output.Judge(exit)
                        : TRY(ResultOfAbnormalExit(exit, toolchain_, output.log().LastLine()));
    if (output.RanShort(exit)) answer.result.set_transient(true);
    answer.result.set_stage(v1::STAGE_COMPILE);
    answer.result.set_evidence(v1::EVIDENCE_COMPILED);
    return answer;
  }

  bool IsAlive() const override { return true; }

 private:
  const Toolchain& toolchain_;
  const std::filesystem::path scratch_;
};

}  // namespace

std::unique_ptr<Runner> MakeCommandRunner(const Toolchain& toolchain,
                                          const std::filesystem::path& scratch) {
  return std::make_unique<CommandRunner>(toolchain, scratch);
}

}  // namespace opgrid
