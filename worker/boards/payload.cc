#include "worker/boards/payload.h"

#include <re2/re2.h>

#include <cerrno>
#include <set>

#include "shared/base/digest.h"
#include "shared/base/files.h"
#include "shared/base/text.h"
#include "shared/exports/export_folder.h"
#include "shared/results/verdict.h"
#include "shared/tensors/element_type.h"
#include "worker/boards/scripts.h"
#include "worker/judging/control.h"

namespace opgrid {
namespace {

namespace fs = std::filesystem;

constexpr size_t kPayloadNameDigits = 24;

bool IsNumericTensor(const v1::Value& value) {
  const ElementType* type = FindElementType(value.tensor().element_type());
  return type != nullptr && type->kind != ElementType::Kind::kString;
}

/// Why a payload cannot put this task to a device. Usually empty.
std::string ObstacleTo(const Task& task) {
  static const RE2 reserved(R"((?s)model\.onnx|opgrid.*|(in|out)put_\d+\..*|.*[\\\n].*)");
  for (const v1::ExternalFile& file : task.trial.external_files()) {
    if (!RE2::FullMatch(file.location(), reserved)) continue;
    return std::format("a data file named '{}' cannot be sent to a board", file.location());
  }
  const auto not_numeric = [](const std::string& name) {
    return std::format("only numeric tensors pass to and from a board, unlike '{}'", name);
  };
  for (const v1::NamedValue& input : task.trial.inputs()) {
    if (!IsNumericTensor(input.value())) return not_numeric(input.name());
  }
  for (const v1::ExpectedOutput& output : task.trial.outputs()) {
    if (output.has_value() && !IsNumericTensor(output.value())) return not_numeric(output.name());
  }
  return "";
}

/// Returns the names of the data files.
Expected<std::vector<std::string>> PackInputs(const JudgeContext& context, const Task& task) {
  std::vector<std::string> files;
  for (const v1::NamedValue& input : task.trial.inputs()) {
    const v1::Tensor& tensor = input.value().tensor();
    const std::string stem = std::format("input_{}", files.size());
    TRY(context.blobs.CopyTo(tensor.data(),
                             PayloadFolder(task) / files.emplace_back(stem + ".bin")));
    TRY(WriteFile(
        PayloadFolder(task) / (stem + ".type"),
        std::format("{} {}\n", ElementTypeName(tensor.element_type()), Join(tensor.shape(), " "))));
  }
  return files;
}

/// Returns the digest of the list.
Expected<std::string> ListChecksums(const fs::path& payload) {
  std::set<fs::path> files;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(payload, error)) {
    if (entry.is_regular_file(error)) files.insert(entry.path());
  }
  std::string sums;
  for (const fs::path& file : files) {
    sums += std::format("{}  ./{}\n", TRY(DigestOfFile(file)),
                        file.lexically_relative(payload).native());
  }
  TRY(WriteFile(payload / "opgrid" / "sums", sums));
  return DigestOf(sums);
}

Expected<std::string> Pack(const JudgeContext& context, const Task& task) {
  const BoardStep& step = *context.toolchain.recipe().board;
  const fs::path payload = PayloadFolder(task);
  TRY(CreateFolders(payload / "opgrid"));
  std::vector<std::string> inputs;
  for (const std::string& item : step.send) {
    if (item == kSendInputs) {
      inputs = TRY(PackInputs(context, task));
    } else if (item == kSendModel) {
      TRY(CopyTree(task.folder / task.model, payload / task.model));
      for (const v1::ExternalFile& file : task.trial.external_files()) {
        TRY(CopyTree(task.folder / file.location(), payload / file.location()));
      }
    } else {
      const fs::path source = ((task.folder / item).lexically_normal() / "").parent_path();
      if (std::error_code error; !exists(source, error)) {
        return Failed("the host step passed, but left no {} to send", item);
      }
      TRY(CopyTree(source, payload / source.filename()));
    }
  }
  // The id keeps one toolchain's results from passing for another's.
  TRY(WriteFile(
      payload / "opgrid" / "run",
      std::format("# {}\nset -- {}\nexport OPGRID_OUTPUTS={}{}\n{}\n",
                  context.toolchain.id().Text(), Join(inputs, " "), task.trial.outputs_size(),
                  task.trial.whole_model() ? " OPGRID_TIME=1" : "", step.run)));
  TRY(WriteFile(payload / "opgrid" / "versions", step.versions + "\n"));
  TRY(WriteFile(
      payload / "opgrid" / "timeout",
      std::format("{}\n", std::chrono::ceil<std::chrono::seconds>(step.timeout).count())));
  TRY(WriteFile(payload / "opgrid" / "attempt.sh", AttemptScript()));
  return ListChecksums(payload);
}

}  // namespace

fs::path PayloadFolder(const Task& task) { return task.folder / "opgrid-payload"; }

Expected<v1::Compilation> Compile(const JudgeContext& context, Runner* host, const Task& task,
                                  const std::stop_token& stop) {
  Answer answer{.result = MakeResult(v1::VERDICT_PASS, "")};
  if (host != nullptr) answer = TRY(host->Run(task, stop));
  v1::Compilation compilation;
  *compilation.mutable_result() = answer.result;
  compilation.set_doubt(ValidUtf8(answer.doubt));
  compilation.set_log(answer.log);
  if (!Works(answer.result.verdict())) return compilation;

  if (const std::string obstacle = ObstacleTo(task); !obstacle.empty()) {
    compilation.mutable_result()->MergeFrom(MakeResult(v1::VERDICT_INCONCLUSIVE, obstacle));
    return compilation;
  }
  if (answer.result.evidence() > v1::EVIDENCE_COMPILED) {
    TRY(JudgeAnswer(context, task, answer));
    // Nothing asks about them, and they would have to travel with every report.
    answer.result.clear_outputs();
    answer.result.clear_kept();
    answer.result.clear_layers();
    *compilation.mutable_simulator() = std::move(answer.result);
  }
  compilation.set_parcel(TRY(Pack(context, task)));
  return compilation;
}

Answer AnswerOfHost(const v1::Compilation& compilation) {
  return {.result = compilation.result(), .log = compilation.log(), .is_judged = true};
}

std::string NameOfPayload(const v1::Trial& trial) {
  Hasher hasher;
  hasher.AddField(trial.model());
  if (trial.optimise()) hasher.AddField("optimise");
  for (const v1::ExternalFile& file : trial.external_files()) hasher.AddField(file.digest());
  for (const v1::Sample& sample : trial.calibration()) hasher.AddField(sample.SerializeAsString());
  for (const v1::NamedValue& input : trial.inputs()) {
    const v1::Tensor& tensor = input.value().tensor();
    hasher.AddField(tensor.data()).AddField(Join(tensor.shape()));
  }
  return hasher.Finish().substr(0, kPayloadNameDigits);
}

Expected<bool> IsControl(const JudgeContext& context, const v1::Trial& trial) {
  return NameOfPayload(trial) ==
         NameOfPayload(TRY(MakeControl(context.toolchain.Abilities(), context.blobs)));
}

Expected<std::string> NameInExport(const JudgeContext& context, const v1::Trial& trial) {
  return TRY(IsControl(context, trial)) ? std::string(ExportFolder::kControl)
                                        : NameOfPayload(trial);
}

TwoStepRunner::TwoStepRunner(JudgeContext context)
    : context_(std::move(context)),
      host_(context_.toolchain.HasHostStep() ? MakeRunner(context_.toolchain, context_.scratch)
                                             : nullptr) {}

}  // namespace opgrid
