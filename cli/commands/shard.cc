#include "cli/commands/shard.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstdio>
#include <future>
#include <print>
#include <set>

#include "cli/output/trial_folder.h"
#include "report/json/manifest.h"
#include "shared/base/files.h"
#include "shared/base/text.h"
#include "shared/planning/planner.h"
#include "shared/results/nodes.h"
#include "shared/terminal/terminal.h"

namespace opgrid {
namespace {

namespace fs = std::filesystem;

void PrintModel(const v1::Model& model) {
  const std::string name = Printable(model.name());
  if (!model.unusable().empty()) {
    Say(std::format("{}: {}", name, model.unusable()));
    return;
  }
  std::set<std::string> ids;
  for (const v1::Node& node : model.nodes()) ids.insert_range(CaseIdsOf(node));
  std::println("{}: {} from {} ({} folded, {} skipped)", name, Count(ids.size(), "case"),
               Count(model.nodes_size(), "node"),
               std::ranges::count_if(model.nodes(), &v1::Node::has_folded),
               std::ranges::count_if(model.nodes(), &v1::Node::has_skipped));
  for (const std::string& note : model.notes()) std::println("  {}", Printable(note));
}

bool SkipsNodes(const v1::Model& model) {
  return std::ranges::any_of(model.nodes(), &v1::Node::has_skipped);
}

Expected<> WriteCases(const v1::Plan& plan, const BlobStore& blobs, const fs::path& folder,
                      const std::stop_token& stop) {
  const auto write_every_other = [&](int first) -> Expected<> {
    for (int index = first; index < plan.cases_size(); index += 2) {
      if (stop.stop_requested()) return Failed("sharding was stopped");
      const auto trial = TRY(blobs.ReadMessage<v1::Trial>(plan.cases(index).trial()));
      TRY(WriteTrialFolder(trial, blobs, folder / plan.cases(index).id()));
    }
    return {};
  };
  std::future<Expected<>> odd = std::async(std::launch::async, write_every_other, 1);
  TRY(write_every_other(0));
  TRY(odd.get());
  return ReplaceFile(folder / "manifest.json", ManifestJson(plan).dump(1) + "\n");
}

}  // namespace

Expected<ExitStatus> Shard(const ShardOptions& options, const std::stop_token& stop) {
  // Beside the cases, because the temporary folder is often too small for a large model.
  const Expected<ScratchFolder> scratch = ScratchFolder::CreateIn(options.output);
  if (!scratch) return Invalid("{}", scratch.error().message);
  const Sources sources = TRY(CollectSources(options.models, options.inputs, scratch->path()));
  for (const std::string& entry : sources.skipped) Say("skipped " + entry);
  const BlobStore blobs = TRY(BlobStore::Open(scratch->path() / "blobs"));
  for (const auto& [digest, file] : sources.files_by_digest) {
    if (TRY(blobs.PutFile(file)) != digest) return Failed("{} changed just now", file.native());
  }
  const v1::Plan plan =
      TRY(BuildPlan(sources.models, sources.options, blobs, stop, {.cases_only = true}));

  std::ranges::for_each(plan.models(), PrintModel);
  const auto usable = std::ranges::count_if(
      plan.models(), [](const v1::Model& model) { return model.unusable().empty(); });
  if (usable == 0) return ExitStatus::kBadInput;
  TRY(WriteCases(plan, blobs, options.output, stop));
  std::println("Wrote {} to {}", Count(plan.cases_size(), "case"),
               Printable(options.output.native()));
  const bool nothing_to_test =
      plan.cases().empty() && std::ranges::any_of(plan.models(), SkipsNodes);
  return usable < plan.models_size() || nothing_to_test ? ExitStatus::kIncomplete
                                                        : ExitStatus::kClean;
}

}  // namespace opgrid
