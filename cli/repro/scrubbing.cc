#include "cli/repro/scrubbing.h"

#include <absl/strings/strip.h>

#include <algorithm>

#include "shared/base/locations.h"
#include "shared/base/text.h"
#include "shared/models/limits.h"
#include "shared/process/subprocess.h"
#include "shared/results/symptom.h"
#include "shared/results/verdict.h"
#include "shared/terminal/terminal.h"

namespace opgrid {
namespace {

namespace fs = std::filesystem;

/// Adds the scrubbed model and its inputs to the submission.
Expected<> ScrubInChild(const std::string& trial, const BlobStore& blobs, const fs::path& folder,
                        SubmitOptions& submission, const std::stop_token& stop) {
  TRY(CreateFolders(folder));
  std::vector<std::string> lines;
  const Exit exit =
      TRY(RunToEnd({.arguments = {ProgramPath("opgrid-model"), "scrub", blobs.folder(), trial},
                    .folder = folder},
                   limits::kModelTime, stop, [&](std::string_view line) {
                     lines.emplace_back(absl::StripPrefix(line, "opgrid: "));
                   }));
  if (exit.cause == Exit::Cause::kStatus &&
      exit.code == std::to_underlying(ExitStatus::kBadInput)) {
    return Invalid("it cannot be scrubbed: {}", Join(lines, "; "));
  }
  if (!exit.Succeeded()) return Failed("scrubbing {}: {}", exit.Describe(), Join(lines, "; "));
  for (const std::string& line : lines) Print(Printable(line) + "\n");
  submission.models = {folder / "scrubbed.onnx"};
  for (const fs::directory_entry& input : fs::directory_iterator(folder / "inputs")) {
    submission.inputs.inputs.push_back(input.path().stem().native() + "=" + input.path().native());
  }
  return {};
}

bool IsTheSameFault(const v1::Result& original, const v1::Result& scrubbed) {
  if (original.verdict() != v1::VERDICT_FALLBACK) return FailAlike(original, scrubbed);
  const auto op = &v1::NodeOnCpu::op;
  return scrubbed.verdict() == v1::VERDICT_FALLBACK &&
         std::ranges::is_permutation(original.on_cpu(), scrubbed.on_cpu(), {}, op, op);
}

}  // namespace

Expected<std::optional<ReproTrial>> ScrubAndConfirm(const ReproTrial& shown,
                                                    SubmitOptions submission,
                                                    const BlobStore& blobs, const fs::path& scratch,
                                                    const std::stop_token& stop) {
  TRY(ScrubInChild(shown.trial, blobs, scratch / "scrubbed", submission, stop));
  submission.no_reduce = true;
  const v1::Report report = TRY(RunToReport(submission, scratch, stop)).report;
  if (stop.stop_requested() || report.columns().empty())
    return Failed("the scrubbed model was not tried");
  const v1::Column& column = report.columns(0);

  // As a case it has a case's tolerances, and is converted or wrapped as the original was.
  std::vector<Subject> subjects = SubjectsOf(report.plan());
  std::erase_if(subjects, [&](const Subject& subject) {
    return ResultOf(column, subject) == nullptr || (!subject.is_model && !shown.is_case);
  });
  if (subjects.empty()) return Failed("the scrubbed model was not tried");
  for (const Subject& subject : subjects) {
    if (!IsTheSameFault(shown.result, *ResultOf(column, subject))) continue;
    ReproTrial scrubbed = ChooseReproTrial(report.plan(), column, subject, /*whole=*/true);
    if (subject.is_model) scrubbed.description = shown.description;
    return scrubbed;
  }
  const v1::Result& result = *ResultOf(column, subjects.front());
  if (result.verdict() == v1::VERDICT_ERROR) {
    return Failed("the scrubbed model was not tried: {}", result.message());
  }
  Print(Printable(std::format(
            "the fault does not remain after scrubbing: in place of {} it gives {}{}{}",
            IsWorthReporting(result) ? "that" : WordFor(shown.result.verdict()),
            WordFor(result.verdict()),
            result.message().empty() ? "" : ", with: ", Shorten(result.message(), 300))) +
        "\n");
  return std::nullopt;
}

}  // namespace opgrid
