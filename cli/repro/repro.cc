#include "cli/repro/repro.h"

#include <algorithm>

#include "cli/commands/subject.h"
#include "cli/farm/farm_link.h"
#include "cli/farm/recipe_memory.h"
#include "cli/farm/run_client.h"
#include "cli/repro/folder.h"
#include "cli/repro/scrubbing.h"
#include "shared/base/text.h"
#include "shared/results/verdict.h"
#include "shared/rpc/blob_client.h"
#include "shared/terminal/terminal.h"
#include "shared/toolchains/catalog.h"

namespace opgrid {
namespace {

Expected<> FetchTrial(const Connection& coordinator, const std::string& trial,
                      const BlobStore& blobs, const std::stop_token& stop) {
  constexpr std::string_view kLost = "cannot get the case's files; submitting again restores them";
  TRY(WithContext(kLost, DownloadBlobs(coordinator, {trial}, blobs, stop)));
  Digests parts;
  AddBlobs(TRY(blobs.ReadMessage<v1::Trial>(trial)), parts);
  return WithContext(kLost, DownloadBlobs(coordinator, parts, blobs, stop));
}

/// The folder reproduces the fault without these, so what is lost is dropped from the result.
Expected<> FetchLogAndOutputs(const Connection& coordinator, v1::Result& result,
                              const BlobStore& blobs, const std::stop_token& stop) {
  v1::Result outputs;
  *outputs.mutable_outputs() = result.outputs();
  Digests digests;
  AddBlobs(outputs, digests);
  TRY(DownloadThoseThatExist(coordinator, digests, blobs, stop));
  if (!std::ranges::all_of(digests, [&](const auto& each) { return blobs.Has(each); })) {
    Say("the farm has lost the tool's outputs, so the folder lacks them");
    result.clear_outputs();
  }
  if (result.log().empty()) return {};
  TRY(DownloadThoseThatExist(coordinator, {result.log()}, blobs, stop));
  if (blobs.Has(result.log())) return {};
  Say("the farm has lost the tool's log, so log.txt is empty");
  result.clear_log();
  return {};
}

/// What -t would be for the column's toolchain.
Expected<std::string> NameRecipe(const ReproOptions& options, const std::string& id) {
  const std::vector<std::string>& given = options.toolchains.toolchains;
  if (!given.empty() && NamesRecipeFile(given[0])) return given[0];
  std::string argument = RecallRecipe(id);
  const Expected<Toolchain> toolchain = ResolveToolchain(argument);
  if (toolchain && toolchain->id().Text() == id) return argument;
  return NotFound("the script needs the recipe of {}; give its file with -t", id);
}

}  // namespace

Expected<ExitStatus> Repro(const ReproOptions& options, const std::stop_token& stop) {
  if (options.toolchains.toolchains.size() > 1) return Invalid("name one toolchain");
  TRY(CheckReproFolder(options.output));
  std::string wanted =
      options.toolchains.toolchains.empty() ? "" : options.toolchains.toolchains[0];
  if (NamesRecipeFile(wanted)) wanted = TRY(ResolveToolchain(wanted)).id().Text();

  const FarmLink farm = TRY(LinkToFarm(options.server, stop));
  const v1::Report report = TRY(GetReport(farm.coordinator, options.run, stop));
  const std::string name = NameOfSubject(report.plan(), options.subject);
  const v1::Case* const one = TRY(FindCase(report.plan(), name));
  const Subject subject =
      one == nullptr ? Subject{.key = name, .is_model = true} : Subject::Of(*one);
  const v1::Column& column =
      *TRY(ChooseColumn(report, subject, TRY(FindToolchain(report, wanted))));
  const std::string recipe = TRY(NameRecipe(options, column.toolchain()));
  const Toolchain toolchain = TRY(ResolveToolchain(recipe));
  ReproTrial shown = ChooseReproTrial(report.plan(), column, subject, options.whole);

  const auto scratch = TRY(ScratchFolder::CreateTemporary());
  const BlobStore blobs = TRY(BlobStore::Open(scratch.path() / "blobs"));
  if (options.scrub) {
    TRY(FetchTrial(farm.coordinator, shown.trial, blobs, stop));
    SubmitOptions submission{
        .toolchains = options.toolchains, .server = options.server, .pool = options.pool};
    submission.toolchains.toolchains = {farm.local ? recipe : column.toolchain()};
    const auto scrubbed = TRY(ScrubAndConfirm(shown, submission, blobs, scratch.path(), stop));
    if (!scrubbed) {
      Print("nothing was written; the fault depends on what --scrub replaces\n");
      return ExitStatus::kFindings;
    }
    shown = *scrubbed;
    Print("confirmed: the fault remains after scrubbing\n");
  }
  TRY(FetchTrial(farm.coordinator, shown.judged_trial(), blobs, stop));
  TRY(FetchLogAndOutputs(farm.coordinator, shown.result, blobs, stop));
  TRY(WriteReproFolder(shown, toolchain, options.scrub, blobs, options.output));

  Print(Printable(std::format("wrote {}: {} on {}, with {}", options.output.native(),
                              WordFor(shown.result.verdict()), column.toolchain(),
                              shown.description)) +
        "\n");
  if (!options.scrub) Print("it holds real weights and data; --scrub replaces them\n");
  return ExitStatus::kClean;
}

}  // namespace opgrid
