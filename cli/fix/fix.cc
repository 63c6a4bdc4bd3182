#include "cli/fix/fix.h"

#include <unistd.h>

#include <algorithm>
#include <ranges>

#include "cli/fix/bundle.h"
#include "cli/fix/bundle_folder.h"
#include "cli/fix/fix_report.h"
#include "cli/fix/named_survey.h"
#include "report/analysis/notes.h"
#include "report/analysis/outcome.h"
#include "shared/base/files.h"
#include "shared/base/text.h"
#include "shared/base/user_file.h"
#include "shared/models/model_writer.h"
#include "shared/results/verdict.h"
#include "shared/rpc/blob_client.h"
#include "shared/toolchains/catalog.h"

namespace opgrid {
namespace {

namespace fs = std::filesystem;

/// Finds out before the run what would fail after it. Gives the files that must not be replaced.
Expected<std::vector<fs::path>> CheckFixOptions(const FixOptions& options,
                                                const fs::path& scratch) {
  const SubmitOptions& submit = options.submit;
  TRY(WithContext("--json", CheckIsNoModelName(options.json)));
  if (submit.models.size() != 1 || fs::is_directory(submit.models[0])) {
    return Invalid("fix takes one model file at a time");
  }
  if (submit.toolchains.toolchains.size() != 1) {
    return Invalid("name one toolchain with -t; 'opgrid toolchains' lists those that are built in");
  }
  if (options.output.empty() && options.bundle.empty()) {
    return Invalid("name a file with -o, a folder with --bundle, or both");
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
  if (!options.survey.empty()) inputs.emplace_back(options.survey);
  std::vector<fs::path> outputs;
  if (!options.bundle.empty()) {
    const Toolchain toolchain = TRY(ResolveToolchain(submit.toolchains.toolchains[0]));
    if (!toolchain.recipe().bundle) {
      return Invalid("the recipe of {} has no 'bundle', so only -o works with it",
                     toolchain.id().Text());
    }
    TRY(CheckBundleFolder(options.bundle, inputs));
  }
  for (const fs::path& output :
       {options.output, options.partial, options.json == "-" ? "" : options.json}) {
    if (output.empty()) continue;

    TRY(CheckModelOutput(output, inputs));
    std::error_code ignored;
    const fs::path place = fs::weakly_canonical(fs::absolute(output), ignored);
    const fs::path bundle = fs::weakly_canonical(fs::absolute("." / options.bundle), ignored);
    if (!options.bundle.empty() && StaysInside(place.lexically_relative(bundle))) {
      return Invalid("{} is inside the bundle's folder", output.string());
    }
    if (std::ranges::contains(outputs, place)) {
      return Invalid("{} is named for two outputs", output.string());
    }
    outputs.insert(outputs.end(), {place, place.native() + ".data"});
  }
  return inputs;
}

Expected<SubmitOptions> WithFixRequest(const FixOptions& options, const std::stop_token& stop) {
  SubmitOptions submit = options.submit;
  // The bundle's scripts need the recipe on this machine, and a farm needs its id.
  if (std::string& named = submit.toolchains.toolchains[0];
      !options.bundle.empty() && !submit.server.address.empty()) {
    named = TRY(ResolveToolchain(named)).id().Text();
  }
  // The fix reduces what it needs to.
  submit.no_reduce = true;
  v1::FixRequest& request = submit.fix.emplace();
  request.set_budget(options.budget);
  request.set_no_fallback(options.no_fallback);
  request.set_bundle(!options.bundle.empty());
  request.set_approximate(options.approximate);
  request.mutable_without()->Assign(options.without.begin(), options.without.end());
  request.mutable_pinned()->Assign(options.pinned.begin(), options.pinned.end());
  if (!options.survey.empty()) TRY(WithContext("--survey", AddNamedSurvey(options, stop, request)));
  return submit;
}

Expected<> SaveModel(const v1::ModelSource& source, const Connection& coordinator,
                     const fs::path& output, const std::vector<fs::path>& inputs,
                     const fs::path& scratch, const std::stop_token& stop) {
  const BlobStore blobs = TRY(BlobStore::Open(scratch / "fixed"));
  Digests digests = {source.digest()};
  for (const v1::ExternalFile& file : source.external_files()) digests.insert(file.digest());
  TRY(WithContext("cannot get the fixed model; run fix again",
                  DownloadBlobs(coordinator, digests, blobs, stop)));
  return WriteStoredModel(source.digest(), source.external_files(), blobs, output, inputs);
}

ExitStatus StatusOfFix(v1::FixState state) {
  switch (state) {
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

/// Makes the outcome that of the bundle, unless a drop-in was wanted too and fared worse.
Expected<> DeliverBundle(const FixOptions& options, const Connection& coordinator,
                         const fs::path& scratch, const std::stop_token& stop,
                         FixOutcome& outcome) {
  if (!outcome.fix.has_bundle()) {
    if (outcome.state == v1::FIX_STATE_INCOMPLETE) return {};
    return Failed("the farm's recipe of {} has no 'bundle'", outcome.fix.toolchain());
  }
  v1::FixState state = outcome.fix.bundle().state();
  std::string reason = outcome.fix.bundle().reason();
  const auto& parts = outcome.fix.bundle().parts();
  const auto fails_on_board = [](const v1::BundlePart& part) {
    return part.has_on_board() && !Works(part.on_board().verdict());
  };
  if (!parts.empty() && std::ranges::none_of(parts, fails_on_board)) {
    const BundleOrder order{options.submit.toolchains.toolchains[0], options.bundle, scratch};
    const v1::Result& result =
        outcome.bundle_result.emplace(TRY(MakeBundle(order, outcome.report, coordinator, stop)));
    if (Works(result.verdict())) {
      outcome.bundle = options.bundle;
    } else {
      state = result.verdict() == v1::VERDICT_MISMATCH ? v1::FIX_STATE_NOT_FIXED
                                                       : v1::FIX_STATE_INCOMPLETE;
      reason = "the bundle's own scripts do not give the original's outputs";
    }
  }
  if (options.output.empty() || state > outcome.state) {
    outcome.state = state;
    outcome.reason = reason;
  }
  return {};
}

}  // namespace

Expected<ExitStatus> FixModel(const FixOptions& options, const std::stop_token& stop) {
  const ScratchFolder scratch = TRY(ScratchFolder::CreateTemporary());
  const std::vector<fs::path> inputs = TRY(CheckFixOptions(options, scratch.path()));
  const auto [report, farm, hints, save_outputs] =
      TRY(RunToReport(TRY(WithFixRequest(options, stop)), scratch.path(), stop));
  for (const std::string& note : ListNotes(report.run())) Say(note);
  if (report.fixes().empty()) {
    for (const std::string& gap : ListGaps(report)) Say(gap);
    if (StatusOf(report) == ExitStatus::kBadInput) return ExitStatus::kBadInput;
    return Failed("run {} ended before the fix did, so nothing was written", report.run().id());
  }

  const v1::Fix& fix = report.fixes(0);
  FixOutcome outcome{.report = report,
                     .fix = fix,
                     .state = fix.state(),
                     .reason = fix.reason(),
                     .wants_bundle = !options.bundle.empty()};
  if (fix.has_rewritten()) {
    outcome.written =
        StatusOfFix(fix.state()) == ExitStatus::kClean ? options.output : options.partial;
  }
  // What was gained is saved after an interrupt too.
  if (!outcome.written.empty()) {
    TRY(SaveModel(fix.rewritten(), farm.coordinator, outcome.written, inputs, scratch.path(),
                  stop.stop_requested() ? std::stop_token() : stop));
  }
  if (outcome.wants_bundle)
    TRY(DeliverBundle(options, farm.coordinator, scratch.path(), stop, outcome));
  const ExitStatus status = StatusOfFix(outcome.state);
  if (options.json == "-") {
    Print(RenderFixJson(outcome));
    return status;
  }
  Print(RenderFixSummary(outcome, Terminal::Of(STDOUT_FILENO)));
  if (!options.json.empty()) TRY(ReplaceFile(options.json, RenderFixJson(outcome)));
  return status;
}

}  // namespace opgrid
