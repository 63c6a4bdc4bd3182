#include "cli/repro/repro.h"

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

Expected<> FetchTrial(const Connection& coordinator, const std::string& trial, Digests more,
                      const BlobStore& blobs, const std::stop_token& stop) {
  TRY(DownloadBlobs(coordinator, {trial}, blobs, stop));
  AddBlobs(TRY(blobs.ReadMessage<v1::Trial>(trial)), more);
  return DownloadBlobs(coordinator, more, blobs, stop);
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
  const v1::Case* const one = TRY(FindCase(report.plan(), options.subject));
  const Subject subject =
      one == nullptr ? Subject{.key = options.subject, .is_model = true} : Subject::Of(*one);
  const v1::Column& column = *TRY(ChooseColumn(report, subject, wanted));
  const std::string recipe = TRY(NameRecipe(options, column.toolchain()));
  const Toolchain toolchain = TRY(ResolveToolchain(recipe));
  ReproTrial shown = ChooseReproTrial(report.plan(), column, subject, options.whole);

  const auto scratch = TRY(ScratchFolder::CreateIn(std::filesystem::temp_directory_path()));
  const BlobStore blobs = TRY(BlobStore::Open(scratch.path() / "blobs"));
  if (options.scrub) {
    TRY(FetchTrial(farm.coordinator, shown.trial, {}, blobs, stop));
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
  Digests evidence;
  AddBlobs(shown.result, evidence);
  TRY(FetchTrial(farm.coordinator, shown.judged_trial(), evidence, blobs, stop));
  TRY(WriteReproFolder(shown, toolchain, options.scrub, blobs, options.output));

  Print(Printable(std::format("wrote {}: {} on {}, with {}", options.output.native(),
                              WordFor(shown.result.verdict()), column.toolchain(),
                              shown.description)) +
        "\n");
  if (!options.scrub) Print("it holds real weights and data; --scrub replaces them\n");
  return ExitStatus::kClean;
}

}  // namespace opgrid
