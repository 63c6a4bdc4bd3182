#include "cli/fix/fix.h"

#include <unistd.h>

#include <algorithm>
#include <ranges>

#include "cli/fix/fix_report.h"
#include "report/analysis/outcome.h"
#include "shared/base/files.h"
#include "shared/base/text.h"
#include "shared/models/model_file.h"
#include "shared/models/model_writer.h"
#include "shared/rpc/blob_client.h"

namespace opgrid {
namespace {

namespace fs = std::filesystem;

/// Finds out before the run what would fail after it. Gives the files that must not be replaced.
Expected<std::vector<fs::path>> CheckFixOptions(const FixOptions& options,
                                                const fs::path& scratch) {
  const SubmitOptions& submit = options.submit;
  if (submit.models.size() != 1 || fs::is_directory(submit.models[0])) {
    return Invalid("fix takes one model file at a time");
  }
  if (submit.toolchains.toolchains.size() != 1) {
    return Invalid("name one toolchain with -t; 'opgrid toolchains' lists those that are built in");
  }
  const Sources sources = TRY(CollectSources(submit.models, submit.inputs, scratch));
  for (const std::string& name : options.pinned) {
    const auto option = std::ranges::find_if(sources.options, [&](const v1::InputOption& each) {
      return each.name() == name && each.has_value();
    });
    if (option == sources.options.end()) return Invalid("--pin {0} needs --value {0}=VALUE", name);
  }
  std::vector<fs::path> inputs = sources.Files();
  inputs.emplace_back(submit.toolchains.toolchains[0]);
  std::vector<fs::path> outputs;
  for (const fs::path& output :
       {options.output, options.partial, options.json == "-" ? "" : options.json}) {
    if (output.empty()) continue;

    TRY(CheckModelOutput(output, inputs));
    std::error_code ignored;
    const fs::path place = fs::weakly_canonical(fs::absolute(output), ignored);
    if (std::ranges::contains(outputs, place)) {
      return Invalid("{} is named for two outputs", output.string());
    }
    outputs.insert(outputs.end(), {place, place.native() + ".data"});
  }
  return inputs;
}

SubmitOptions WithFixRequest(const FixOptions& options) {
  SubmitOptions submit = options.submit;
  // The fix reduces what it needs to.
  submit.no_reduce = true;
  v1::FixRequest& request = submit.fix.emplace();
  request.set_budget(options.budget);
  request.set_no_fallback(options.no_fallback);
  request.mutable_without()->Assign(options.without.begin(), options.without.end());
  request.mutable_pinned()->Assign(options.pinned.begin(), options.pinned.end());
  return submit;
}

Expected<> SaveModel(const v1::ModelSource& source, const Connection& coordinator,
                     const fs::path& output, const std::vector<fs::path>& inputs,
                     const fs::path& scratch, const std::stop_token& stop) {
  const BlobStore blobs = TRY(BlobStore::Open(scratch / "fixed"));
  Digests digests = {source.digest()};
  for (const v1::ExternalFile& file : source.external_files()) digests.insert(file.digest());
  TRY(DownloadBlobs(coordinator, digests, blobs, stop));
  DataFiles data_files;
  for (const v1::ExternalFile& file : source.external_files()) {
    data_files[file.location()] = TRY(blobs.PathOf(file.digest()));
  }
  onnx::ModelProto model = TRY(blobs.PathOf(source.digest()).and_then(ReadModel));
  return WriteModel(std::move(model), data_files, output, inputs);
}

ExitStatus StatusOfFix(const v1::Fix& fix) {
  switch (fix.state()) {
    case v1::FIX_STATE_NOT_NEEDED:
    case v1::FIX_STATE_FIXED:
      return ExitStatus::kClean;
    case v1::FIX_STATE_PARTLY_FIXED:
    case v1::FIX_STATE_NOT_FIXED:
      return ExitStatus::kFindings;
    default:
      return ExitStatus::kIncomplete;
  }
}

}  // namespace

Expected<ExitStatus> FixModel(const FixOptions& options, const std::stop_token& stop) {
  const ScratchFolder scratch = TRY(ScratchFolder::CreateIn(fs::temp_directory_path()));
  const std::vector<fs::path> inputs = TRY(CheckFixOptions(options, scratch.path()));
  const auto [report, farm, hints] =
      TRY(RunToReport(WithFixRequest(options), scratch.path(), stop));
  if (report.fixes().empty()) {
    for (const std::string& gap : ListGaps(report)) Say(gap);
    if (StatusOf(report) == ExitStatus::kBadInput) return ExitStatus::kBadInput;
    return Failed("run {} ended before the fix did, so nothing was written", report.run().id());
  }

  FixOutcome outcome{.report = report, .fix = report.fixes(0)};
  const ExitStatus status = StatusOfFix(outcome.fix);
  if (outcome.fix.has_rewritten()) {
    outcome.written = status == ExitStatus::kClean ? options.output : options.partial;
  }
  if (!outcome.written.empty()) {
    TRY(SaveModel(outcome.fix.rewritten(), farm.coordinator, outcome.written, inputs,
                  scratch.path(), stop));
  }
  if (options.json == "-") {
    Print(RenderFixJson(outcome));
    return status;
  }
  Print(RenderFixSummary(outcome, Terminal::Of(STDOUT_FILENO)));
  if (!options.json.empty()) TRY(ReplaceFile(options.json, RenderFixJson(outcome)));
  return status;
}

}  // namespace opgrid
