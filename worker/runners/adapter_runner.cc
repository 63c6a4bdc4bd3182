// A long-lived adapter, started with its first task.

#include <absl/strings/ascii.h>

#include <optional>

#include "shared/base/digest.h"
#include "shared/base/units.h"
#include "shared/process/bounded_log.h"
#include "shared/results/verdict.h"
#include "worker/runners/adapter_messages.h"
#include "worker/runners/runner.h"
#include "worker/runners/tool_process.h"

namespace opgrid {
namespace {

// A first import from a cold disk can take far longer than any case.
constexpr std::chrono::milliseconds kShortestStartUp = std::chrono::minutes(2);
/// This many samples add the recipe's time limit once more.
constexpr int64_t kSamplesForATimeout = 25;

/// One request, and all that the adapter prints until it has answered.
class Exchange {
 public:
  /// Returns whether the answer was the last.
  using AnswerReader = std::function<Expected<bool>(std::string_view json)>;

  const std::string& id() const { return id_; }
  const BoundedLog& log() const { return log_; }
  const std::string& last_words() const { return last_words_; }

  /// Returns the exit if the adapter ended first.
  Expected<std::optional<Exit>> Hold(ToolProcess& adapter, std::string_view request,
                                     std::chrono::milliseconds timeout, const std::stop_token& stop,
                                     const AnswerReader& read) {
    const std::string marker = std::format("opgrid:{} ", id_);
    Expected<bool> finished = false;
    adapter.Send(request);
    const auto exit = adapter.ReadLines(timeout, stop, [&](std::string_view line) {
      // The tool may have left its last line unfinished.
      const size_t start = line.find(marker);
      if (start != 0) Log(line.substr(0, start));
      if (start == std::string_view::npos) return true;
      finished = read(line.substr(start + marker.size()));
      return finished && !*finished;
    });
    if (!exit && !last_words_.empty())
      return Failed("{}, after: {}", exit.error().message, last_words_);
    if (exit && !*exit) TRY(std::move(finished));
    return exit;
  }

 private:
  void Log(std::string_view line) {
    log_.AddLine(line);
    // Python's dump of its stack follows the tool's last words.
    dumping_ |= line.contains("Fatal Python error");
    line = absl::StripAsciiWhitespace(line);
    if (!dumping_ && !line.empty()) last_words_ = line;
  }

  const std::string id_ = RandomHex(16);
  BoundedLog log_;
  std::string last_words_;
  bool dumping_ = false;
};

class AdapterRunner final : public Runner {
 public:
  AdapterRunner(const Toolchain& toolchain, std::filesystem::path scratch)
      : toolchain_(toolchain), scratch_(std::move(scratch)) {}

  Expected<Answer> Run(const Task& task, const std::stop_token& stop) override {
    Expected<Answer> answer = Ask(task, stop);
    const v1::Verdict verdict = answer ? answer->result.verdict() : v1::VERDICT_ERROR;
    // After any of these the process is gone, or in a state that nobody can vouch for.
    if ((verdict == v1::VERDICT_CRASH && !answer->is_contained) || verdict == v1::VERDICT_TIMEOUT ||
        verdict == v1::VERDICT_ERROR) {
      adapter_.reset();
      is_alive_ = false;
    }
    keeps_tasks_apart_ = keeps_tasks_apart_ && answer && answer->is_contained;
    return answer;
  }

  bool IsAlive() const override { return is_alive_; }
  bool KeepsTasksApart() const override { return keeps_tasks_apart_; }

 private:
  Expected<> Start(const std::stop_token& stop) {
    Command command = toolchain_.MakeCommand();
    command.folder = scratch_;
    adapter_ = TRY(ToolProcess::Start(toolchain_, command, scratch_));
    Exchange hello;
    const auto exit = TRY(hello.Hold(*adapter_, HelloRequest(hello.id(), toolchain_),
                                     std::max(toolchain_.recipe().timeout, kShortestStartUp), stop,
                                     [](std::string_view json) {
                                       return ReadHelloAnswer(json).transform([] { return true; });
                                     }));
    if (!exit) return {};
    if (exit->WasDisturbed()) return Unavailable("it {}", exit->Describe());
    return Failed("{} {}{}{}", command.arguments.front(), exit->Describe(),
                  hello.last_words().empty() ? "" : ": ", hello.last_words());
  }

  Expected<Answer> Ask(const Task& task, const std::stop_token& stop) {
    if (!adapter_) TRY(WithContext("the adapter did not start", Start(stop)));
    Answer answer;
    Exchange run;
    const auto samples = std::ssize(task.more_inputs) + std::ssize(task.calibration);
    const auto timeout = toolchain_.recipe().TimeoutFor(task.trial.optimise()) *
                         (kSamplesForATimeout + samples) / kSamplesForATimeout;
    const auto exit = TRY(
        run.Hold(*adapter_, RunRequest(run.id(), task), timeout, stop, [&](std::string_view json) {
          return WithContext("the adapter's answer is malformed",
                             ReadRunAnswer(json, task, answer));
        }));
    answer.log = run.log().Text();
    if (!exit) return answer;

    const v1::Stage stage = answer.result.stage();
    answer.result = TRY(ResultOfAbnormalExit(*exit, toolchain_, run.last_words()));
    answer.result.set_stage(stage);
    if (exit->cause == Exit::Cause::kTimeout && task.trial.optimise())
      answer.result.set_message("no answer within " + FormatDuration(timeout));
    return answer;
  }

  const Toolchain& toolchain_;
  const std::filesystem::path scratch_;
  std::optional<ToolProcess> adapter_;
  bool is_alive_ = true;
  bool keeps_tasks_apart_ = true;
};

}  // namespace

std::unique_ptr<Runner> MakeAdapterRunner(const Toolchain& toolchain,
                                          const std::filesystem::path& scratch) {
  return std::make_unique<AdapterRunner>(toolchain, scratch);
}

}  // namespace opgrid
