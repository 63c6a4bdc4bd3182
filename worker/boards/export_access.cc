#include <mutex>

#include "shared/base/files.h"
#include "shared/results/verdict.h"
#include "worker/boards/open_access.h"
#include "worker/boards/payload.h"
#include "worker/boards/scripts.h"

namespace opgrid {
namespace {

/// Nobody sees this verdict. It is the one after which follow-ups ask for most: a fallback without
/// a node has the glue of a wrapped case checked, and a model that is not known to work has
/// neighbourhoods cut. The import can then answer those as well.
Answer StandInAnswer(const v1::Trial& trial) {
  const v1::Verdict verdict = trial.whole_model() ? v1::VERDICT_INCONCLUSIVE : v1::VERDICT_FALLBACK;
  return {.result = MakeResult(verdict, "it waits for the device"), .is_judged = true};
}

class ExportRunner final : public TwoStepRunner {
 public:
  ExportRunner(const JudgeContext& context, const ExportFolder& folder, std::mutex& writing)
      : TwoStepRunner(context), folder_(folder), writing_(writing) {}

  Expected<Answer> Run(const Task& task, const std::stop_token& stop) override {
    const std::string name = TRY(NameInExport(context(), task.trial));
    const Expected<v1::Compilation> compiled = Compile(context(), host(), task, stop);
    if (stop.stop_requested()) return Failed("it was stopped");
    v1::Compilation compilation = compiled.value_or(v1::Compilation());
    if (!compiled) {
      *compilation.mutable_result() = MakeResult(v1::VERDICT_ERROR, compiled.error().message);
    }
    TRY(Store(name, compilation, task));
    return compilation.parcel().empty() ? AnswerOfHost(compilation) : StandInAnswer(task.trial);
  }

 private:
  Expected<> Store(const std::string& name, const v1::Compilation& compilation,
                   const Task& task) const {
    const std::scoped_lock lock(writing_);
    std::error_code ignored;
    remove_all(folder_.PayloadFolder(name), ignored);
    if (!compilation.parcel().empty())
      TRY(CopyTree(PayloadFolder(task), folder_.PayloadFolder(name)));
    if (name == ExportFolder::kControl) TRY(WriteFile(folder_.Runner(), ExportRunnerScript()));
    return folder_.Keep(name, compilation);
  }

  const ExportFolder& folder_;
  std::mutex& writing_;
};

class ExportAccess final : public BoardAccess {
 public:
  explicit ExportAccess(ExportFolder folder) : folder_(std::move(folder)) {}

  std::unique_ptr<Runner> MakeRunner(const JudgeContext& context) override {
    return std::make_unique<ExportRunner>(context, folder_, writing_);
  }
  /// Keeps its stand-in verdicts out of every real run's cache.
  std::string Software(const Toolchain& /*toolchain*/) override { return "\nexport"; }

 private:
  const ExportFolder folder_;
  std::mutex writing_;
};

}  // namespace

std::unique_ptr<BoardAccess> OpenExport(ExportFolder folder) {
  return std::make_unique<ExportAccess>(std::move(folder));
}

}  // namespace opgrid
