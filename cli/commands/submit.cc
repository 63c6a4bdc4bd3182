#include "cli/commands/submit.h"

#include <algorithm>
#include <ranges>

#include "cli/farm/await_run.h"
#include "cli/farm/farm_link.h"
#include "cli/farm/run_client.h"
#include "cli/farm/supervisor.h"
#include "cli/output/terminal.h"
#include "shared/base/digest.h"
#include "shared/base/locations.h"
#include "shared/base/text.h"
#include "shared/rpc/blob_client.h"
#include "shared/toolchains/catalog.h"

namespace opgrid {
namespace {

namespace fs = std::filesystem;

Expected<Sources> CollectUsable(const SubmitOptions& options, const fs::path& scratch) {
  Sources sources = TRY(CollectSources(options.models, options.inputs, scratch));
  std::vector<fs::path> inputs(std::from_range, std::views::values(sources.files_by_digest));
  inputs.append_range(options.toolchains.toolchains);
  TRY(CheckOutputs(options.output, inputs));
  std::vector<std::string> causes;
  for (const v1::ModelSource& model : sources.models) {
    if (model.unusable().empty()) return sources;
    causes.push_back(Printable(std::format("{}: {}", model.name(), model.unusable())));
  }
  return Invalid("{}", Join(causes, "\n"));
}

Expected<std::string> Send(const Connection& coordinator, const SubmitOptions& options,
                           const Sources& sources, const std::vector<std::string>& toolchains,
                           const std::string& pool, const std::stop_token& stop) {
  v1::Submission submission;
  submission.mutable_models()->Assign(sources.models.begin(), sources.models.end());
  submission.mutable_input_options()->Assign(sources.options.begin(), sources.options.end());
  submission.mutable_toolchains()->Assign(toolchains.begin(), toolchains.end());
  submission.set_no_cache(options.no_cache);
  submission.set_no_reduce(options.no_reduce);
  submission.set_pool(pool);
  const Expected<> uploaded = UploadBlobs(coordinator, sources.files_by_digest, stop);
  if (stop.stop_requested()) return Failed("interrupted before anything was submitted");
  TRY(uploaded);
  return SubmitRun(coordinator, submission, stop);
}

Expected<std::vector<std::string>> RemoteToolchains(const std::vector<std::string>& arguments) {
  std::vector<std::string> ids;
  for (const std::string& argument : arguments) {
    if (NamesRecipeFile(argument)) {
      return Invalid("{}: with --server, give the recipe to a worker, and its id to submit",
                     argument);
    }
    TRY(ToolchainId::Parse(argument));
    if (!std::ranges::contains(ids, argument)) ids.push_back(argument);
  }
  return ids;
}

Expected<ExitStatus> SubmitRemotely(const SubmitOptions& options, const fs::path& scratch,
                                    const std::stop_token& stop) {
  const std::vector<std::string> toolchains = TRY(RemoteToolchains(options.toolchains.toolchains));
  const Sources sources = TRY(CollectUsable(options, scratch));
  const Connection coordinator = TRY(LinkToFarm(options.server, stop)).coordinator;
  const std::string run = TRY(Send(coordinator, options, sources, toolchains, options.pool, stop));
  if (options.detach) {
    Print(run + "\n");
    WarnOfUnserved(coordinator, run, stop);
    return ExitStatus::kClean;
  }
  Say("submitted run " + run);
  if (!TRY(AwaitRun(coordinator, run, stop))) {
    return Failed("run {0} goes on; use 'opgrid report {0} --wait' or 'opgrid cancel {0}'", run);
  }
  return DeliverReport(TRY(GetReport(coordinator, run)), options.output);
}

Command WorkerCommand(const SubmitOptions& options, const std::string& address,
                      const std::string& pool, bool has_second_opinion) {
  Command command{.arguments = {ProgramPath("opgrid-worker"), "--server", address, "--pool", pool,
                                "--jobs", std::to_string(options.jobs), "--drain", "0"},
                  .grace = std::chrono::seconds(10)};
  for (const std::string& toolchain : options.toolchains.toolchains) {
    command.arguments.push_back("--toolchain=" + toolchain);
  }
  for (const std::string& image : options.toolchains.images) {
    command.arguments.push_back("--image=" + image);
  }
  if (options.toolchains.docker) command.arguments.emplace_back("--docker");
  if (!has_second_opinion) command.arguments.emplace_back("--no-second-opinion");
  return command;
}

/// Returns whether the run ended by itself. The worker has reported all that it finished.
Expected<bool> WorkOn(const Connection& coordinator, const std::string& run, Command worker,
                      const std::stop_token& stop) {
  std::stop_source stop_waiting;
  const std::stop_callback on_signal(stop, [&] { stop_waiting.request_stop(); });
  const Supervisor supervisor(
      std::move(worker), [](std::string_view /*line*/) {},
      [&](const Error& error) {
        Say(error.message);
        stop_waiting.request_stop();
      });
  return AwaitRun(coordinator, run, stop_waiting.get_token());
}

}  // namespace

Expected<v1::Report> RunLocally(const SubmitOptions& options, const fs::path& scratch,
                                const std::stop_token& stop) {
  const std::vector<Toolchain> toolchains = TRY(ChooseToolchains(options.toolchains));
  const Sources sources = TRY(CollectUsable(options, scratch));
  const std::vector<std::string> ids(
      std::from_range,
      std::views::transform(toolchains, [](const Toolchain& each) { return each.id().Text(); }));
  TRY(Prepare(toolchains, stop, Say));
  const bool has_second_opinion = TRY(InstallSecondOpinion(toolchains, stop, Say)).has_value();

  const FarmLink farm = TRY(LinkToFarm({}, stop));
  const Connection& coordinator = farm.coordinator;
  // A pool of its own keeps the run from another submit's worker, which may have another PATH,
  // another recipe of the same name or another --jobs.
  const std::string pool = "local-" + RandomHex(12);
  const std::string run = TRY(Send(coordinator, options, sources, ids, pool, stop));
  const Command worker = WorkerCommand(options, coordinator.address, pool, has_second_opinion);
  if (!TRY(WorkOn(coordinator, run, worker, stop))) {
    TRY(CancelRun(coordinator, run));
    TRY(AwaitRun(coordinator, run, {}));
  }
  return GetReport(coordinator, run);
}

Expected<ExitStatus> Submit(const SubmitOptions& options, const std::stop_token& stop) {
  if (options.toolchains.toolchains.empty()) {
    return Invalid("name a toolchain with -t; 'opgrid toolchains' lists those that are built in");
  }
  const ScratchFolder scratch = TRY(ScratchFolder::CreateIn(fs::temp_directory_path()));
  if (!options.server.address.empty()) return SubmitRemotely(options, scratch.path(), stop);
  return DeliverReport(TRY(RunLocally(options, scratch.path(), stop)), options.output);
}

}  // namespace opgrid
