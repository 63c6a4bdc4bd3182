// Any command-line tool as a toolchain: one process per task, judged by its output and its status.

#include <absl/strings/str_replace.h>

#include "worker/runners/output_watcher.h"
#include "worker/runners/runner.h"
#include "worker/runners/tool_process.h"

namespace opgrid {
namespace {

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

    std::vector<Rule> rules = toolchain_.recipe().rules;
    // One branch's pass must not silence what a later rule says of another.
    std::erase_if(rules, [&](const Rule& rule) {
      return !task.trial.branches().empty() && rule.verdict == v1::VERDICT_PASS;
    });
    OutputWatcher output(rules);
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
