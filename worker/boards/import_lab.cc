#include "shared/results/verdict.h"
#include "worker/boards/labs.h"
#include "worker/boards/parcel.h"
#include "worker/boards/receipt.h"

namespace opgrid {
namespace {

namespace fs = std::filesystem;

/// `place` holds what the device made of the control.
Expected<Receipt> ReadControl(const ExportFolder& folder, const fs::path& place) {
  return ReadReceipt(place / ExportFolder::kControl,
                     TRY(folder.Recall(ExportFolder::kControl)).parcel());
}

class ImportRunner final : public Runner {
 public:
  ImportRunner(Bench bench, const ExportFolder& folder)
      : bench_(std::move(bench)), folder_(folder) {}

  Expected<Answer> Run(const Task& task, const std::stop_token& /*stop*/) override {
    const std::string name = TRY(NameInExport(bench_, task.trial));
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
    const Receipt receipt = TRY(ReadReceipt(result, compilation.parcel()));
    if (name != ExportFolder::kControl) {
      const std::string newest = TRY(ReadControl(folder_, folder_.Results())).software;
      if (receipt.software != newest) {
        return Failed("it ran with '{}', and the device now has '{}'; remove it and run it again",
                      receipt.software, newest);
      }
      const Receipt control = TRY(WithContext("its control", ReadControl(folder_, result)));
      TRY(WithContext("the device was sick after it, so remove it and run it again",
                      CheckControlReceipt(bench_, control)));
    }
    return AnswerOfBoard(bench_, task, compilation, receipt);
  }

  const Bench bench_;
  const ExportFolder& folder_;
};

class ImportLab final : public Lab {
 public:
  explicit ImportLab(ExportFolder folder)
      : folder_(std::move(folder)),
        software_(ReadControl(folder_, folder_.Results()).value_or(Receipt()).software) {}

  std::unique_ptr<Runner> MakeRunner(const Bench& bench) override {
    return std::make_unique<ImportRunner>(bench, folder_);
  }
  /// Unlike any live board's, so that no run reuses what a person has carried.
  std::string Software(const Toolchain& /*toolchain*/) override { return "\nimport " + software_; }

 private:
  const ExportFolder folder_;
  const std::string software_;
};

}  // namespace

std::unique_ptr<Lab> OpenImportLab(ExportFolder folder) {
  return std::make_unique<ImportLab>(std::move(folder));
}

}  // namespace opgrid
