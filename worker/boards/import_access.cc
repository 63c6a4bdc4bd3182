#include "shared/results/verdict.h"
#include "worker/boards/board_reply.h"
#include "worker/boards/open_access.h"
#include "worker/boards/payload.h"

namespace opgrid {
namespace {

namespace fs = std::filesystem;

/// `place` holds what the device made of the control.
Expected<BoardReply> ReadControl(const ExportFolder& folder, const fs::path& place) {
  return ReadBoardReply(place / ExportFolder::kControl,
                        TRY(folder.Recall(ExportFolder::kControl)).parcel());
}

class ImportRunner final : public Runner {
 public:
  ImportRunner(JudgeContext context, const ExportFolder& folder)
      : context_(std::move(context)), folder_(folder) {}

  Expected<Answer> Run(const Task& task, const std::stop_token& /*stop*/) override {
    const std::string name = TRY(NameInExport(context_, task.trial));
    const Expected<v1::Compilation> compilation = folder_.Recall(name);
    if (!compilation && compilation.error().kind == Error::Kind::kNotFound) {
      // A follow-up has asked for a trial that nobody could foresee.
      return Answer{.result = MakeResult(v1::VERDICT_INCONCLUSIVE, "it is not in the export")};
    }
    if (TRY(compilation).parcel().empty()) return AnswerOfHost(*compilation);
    if (std::error_code error; !exists(folder_.Results() / name, error)) {
      return Failed("the device has not run it yet");
    }
    return WithContext("results/" + name, Replay(name, task, *compilation));
  }

  bool IsAlive() const override { return true; }

 private:
  Expected<Answer> Replay(const std::string& name, const Task& task,
                          const v1::Compilation& compilation) const {
    const fs::path result = folder_.Results() / name;
    const BoardReply reply = TRY(ReadBoardReply(result, compilation.parcel()));
    if (name != ExportFolder::kControl) {
      const std::string newest = TRY(ReadControl(folder_, folder_.Results())).software;
      if (reply.software != newest) {
        return Failed("it ran with '{}', and the device now has '{}'; remove it and run it again",
                      reply.software, newest);
      }
      const BoardReply control = TRY(WithContext("its control", ReadControl(folder_, result)));
      TRY(WithContext("the device was sick after it, so remove it and run it again",
                      CheckControlReply(context_, control)));
    }
    return AnswerOfBoard(context_, task, compilation, reply);
  }

  const JudgeContext context_;
  const ExportFolder& folder_;
};

class ImportAccess final : public BoardAccess {
 public:
  explicit ImportAccess(ExportFolder folder)
      : folder_(std::move(folder)),
        software_(ReadControl(folder_, folder_.Results()).value_or(BoardReply()).software) {}

  std::unique_ptr<Runner> MakeRunner(const JudgeContext& context) override {
    return std::make_unique<ImportRunner>(context, folder_);
  }
  /// Unlike any live board's, so that no run reuses what a person has carried.
  std::string Software(const Toolchain& /*toolchain*/) override { return "\nimport " + software_; }

 private:
  const ExportFolder folder_;
  const std::string software_;
};

}  // namespace

std::unique_ptr<BoardAccess> OpenImport(ExportFolder folder) {
  return std::make_unique<ImportAccess>(std::move(folder));
}

}  // namespace opgrid
