#include "cli/fix/bundle.h"

#include <deque>
#include <ranges>

#include "cli/commands/toolchain_exec.h"
#include "cli/fix/bundle_folder.h"
#include "shared/base/files.h"
#include "shared/base/text.h"
#include "shared/compare/all_samples.h"
#include "shared/compare/outputs.h"
#include "shared/models/value_blobs.h"
#include "shared/results/blob_references.h"
#include "shared/results/precision.h"
#include "shared/results/samples.h"
#include "shared/results/verdict.h"
#include "shared/sources/npy.h"
#include "shared/terminal/terminal.h"
#include "shared/toolchains/catalog.h"

namespace opgrid {
namespace {

/// A script may compile each of its parts.
constexpr int kTimeoutsForAScript = 8;
constexpr size_t kScriptLinesShown = 6;

Expected<> DownloadTrials(const Digests& trials, const Connection& coordinator,
                          const BlobStore& blobs, const std::stop_token& stop) {
  TRY(DownloadBlobs(coordinator, trials, blobs, stop));
  Digests contents;
  for (const std::string& trial : trials)
    AddBlobs(TRY(blobs.ReadMessage<v1::Trial>(trial)), contents);
  return DownloadBlobs(coordinator, contents, blobs, stop);
}

/// Returns why it failed, or "".
Expected<std::string> RunScript(Command command, std::vector<std::string> arguments,
                                std::chrono::milliseconds timeout, const std::stop_token& stop) {
  command.arguments = std::move(arguments);
  command.environment["PYTHONDONTWRITEBYTECODE"] = "1";
  std::deque<std::string> last_lines;
  const Exit exit =
      TRY(RunToEnd(command, kTimeoutsForAScript * timeout, stop, [&](std::string_view line) {
        last_lines.push_back(Shorten(Printable(line), 200));
        if (last_lines.size() > kScriptLinesShown) last_lines.pop_front();
      }));
  if (stop.stop_requested()) return Failed("interrupted before the bundle was verified");
  return exit.Succeeded() ? "" : std::format("{}: {}", exit.Describe(), Join(last_lines, " / "));
}

Expected<v1::Result> JudgeOutputFiles(const v1::Trial& trial, const std::filesystem::path& folder,
                                      v1::Precision precision, const BlobStore& blobs) {
  std::vector<v1::NamedValue> outputs;
  for (const auto& [index, expected] : std::views::enumerate(trial.outputs())) {
    const std::string bytes = TRY(ReadFile(folder / std::format("output_{}.npy", index)));
    v1::NamedValue& output = outputs.emplace_back();
    output.set_name(expected.name());
    *output.mutable_value() = TRY(StoreValue(TRY(ParseNpy(bytes)), blobs));
  }
  const auto load = [&](const std::string& digest) { return blobs.Read(digest); };
  return ToResult(TRY(CompareOutputs(trial, load, outputs, load, precision)).difference);
}

}  // namespace

Expected<v1::Result> MakeBundle(const BundleOrder& order, const v1::Report& report,
                                const Connection& coordinator, const std::stop_token& stop) {
  const v1::Fix& fix = report.fixes(0);
  const Toolchain toolchain = TRY(ResolveToolchain(order.toolchain));
  const BlobStore blobs = TRY(BlobStore::Open(order.scratch / "bundle_blobs"));
  Digests trials = {report.plan().models(0).trial()};
  for (const v1::BundlePart& part : fix.bundle().parts()) trials.insert(part.trial());
  TRY(DownloadTrials(trials, coordinator, blobs, stop));
  const auto original = TRY(blobs.ReadMessage<v1::Trial>(report.plan().models(0).trial()));
  const std::filesystem::path draft = order.scratch / "bundle";
  TRY(WriteBundleFolder(fix, original, toolchain, blobs, draft));

  Command command = TRY(EnterToolchain(order.toolchain, stop));
  command.folder = order.scratch / "bundle_work";
  for (size_t sample = 0; sample < CountJudged(original); ++sample) {
    const std::filesystem::path folder = command.folder / std::to_string(sample);
    TRY(CreateFolders(folder));
    const v1::Trial one = OnOneSample(original, sample);
    for (const auto& [index, input] : std::views::enumerate(one.inputs())) {
      TRY(WriteNpy(input.value(), blobs, folder / std::format("input_{}.npy", index)));
    }
  }
  const std::vector<std::pair<std::string, std::vector<std::string>>> scripts = {
      {"convert.py", {"python", draft / "convert.py"}},
      {"run.py", {"python", AdapterFolder() / "bundles/try_out.py", draft}}};
  for (const auto& [name, arguments] : scripts) {
    Say(std::format("running the bundle's {}", name));
    const std::string failure = TRY(
        RunScript(command, arguments, toolchain.recipe().TimeoutFor(original.optimise()), stop));
    if (!failure.empty()) return MakeResult(v1::VERDICT_CRASH, std::format("{} {}", name, failure));
  }
  std::vector<v1::Result> results;
  results.reserve(CountJudged(original));
  for (size_t sample = 0; sample < CountJudged(original); ++sample) {
    results.push_back(
        TRY(JudgeOutputFiles(OnOneSample(original, sample), command.folder / std::to_string(sample),
                             toolchain.Abilities().precision(), blobs)));
  }
  for (const v1::BundlePart& part : fix.bundle().parts()) {
    if (const uint32_t calibrated = part.result().samples().calibrated(); calibrated > 0)
      results[0].mutable_samples()->set_calibrated(calibrated);
  }
  v1::Result result = MergeSamples(original, std::move(results));
  if (Works(result.verdict())) TRY(MoveBundle(draft, order.folder));
  return result;
}

}  // namespace opgrid
