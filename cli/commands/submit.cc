#include "cli/commands/submit.h"

#include <algorithm>
#include <ranges>
#include <thread>

#include "cli/commands/node_tests.h"
#include "cli/commands/submit_order.h"
#include "cli/farm/await_run.h"
#include "cli/farm/farm_link.h"
#include "cli/farm/garbage.h"
#include "cli/farm/local_pages.h"
#include "cli/farm/own_worker.h"
#include "cli/farm/recipe_memory.h"
#include "cli/farm/run_client.h"
#include "cli/farm/worker_list.h"
#include "cli/output/saved_outputs.h"
#include "shared/base/text.h"
#include "shared/rpc/blob_client.h"
#include "shared/terminal/terminal.h"
#include "shared/toolchains/boards_file.h"
#include "shared/toolchains/catalog.h"

namespace opgrid {
namespace {

namespace fs = std::filesystem;

/// Returns whether any file was new to the farm.
Expected<bool> UploadFiles(const Connection& coordinator, const Order& order,
                           const std::stop_token& stop) {
  Expected<bool> uploaded = UploadBlobs(coordinator, order.models.sources.files_by_digest, stop);
  if (stop.stop_requested()) return Failed("interrupted before anything was submitted");
  return uploaded;
}

Expected<std::string> Send(const Connection& coordinator, const Order& order,
                           const std::vector<std::string>& toolchains, const std::string& pool,
                           const std::stop_token& stop) {
  v1::Submission submission = order.submission;
  submission.mutable_toolchains()->Assign(toolchains.begin(), toolchains.end());
  submission.set_pool(pool);
  std::string run = TRY(SubmitRun(coordinator, submission, stop));
  if (!submission.has_baseline_run()) return run;
  const Expected<v1::Run> status = GetRun(coordinator, run, {}, stop);
  if (!stop.stop_requested() && TRY(status).baseline().empty()) {
    Say(std::format("{} no complete run of these toolchains yet, so every finding counts this time",
                    submission.suite().empty() ? "there is" : "the suite has"));
  }
  return run;
}

Expected<std::vector<std::string>> RemoteToolchains(const std::vector<std::string>& arguments) {
  std::vector<std::string> ids;
  for (const std::string& argument : arguments) {
    if (NamesRecipeFile(argument)) {
      return Invalid("{}: with --server, give the recipe to a worker, and its id to submit",
                     argument);
    }
    const std::string id = TRY(CompleteId(argument));
    TRY(ToolchainId::Parse(id));
    if (!std::ranges::contains(ids, id)) ids.push_back(id);
  }
  return ids;
}

CommandHints HintsOf(const Order& order) {
  CommandHints hints = {.models = order.models.arguments};
  for (const std::string& argument :
       std::views::filter(order.toolchains.toolchains, NamesRecipeFile)) {
    if (const auto toolchain = ResolveToolchain(argument))
      hints.toolchains[toolchain->id().Text()] = argument;
  }
  if (const double bound = order.submission.max_error(); bound > 0)
    hints.flags = {"--max-error", std::format("{:g}%", 100 * bound)};
  if (order.submission.optimise()) hints.flags.emplace_back("--optimise");
  return hints;
}

/// If the farm serves pages. Whatever hinders this is met again by the next call.
void SayPage(const FarmLink& farm, const std::string& id, const std::stop_token& stop) {
  v1::Run run;
  run.set_id(id);
  if (!farm.local) run = GetRun(farm.coordinator, id, {}, stop).value_or(run);
  AddLocalPage(farm, run);
  if (!run.page().empty()) Say("watch it at " + run.page());
}

SubmittedRun Conclude(v1::Report report, FarmLink farm, const Order& order) {
  report.mutable_run()->set_failure(order.models.Locate(report.run().failure()));
  AddLocalPage(farm, *report.mutable_run());
  return {std::move(report), std::move(farm), HintsOf(order), order.save_outputs};
}

/// An older coordinator passes over what it does not know, and a gate would then always be open.
Expected<> CheckFlagsWereKnown(const v1::Submission& submission, const v1::Report& report) {
  const bool wants_times = std::ranges::contains(submission.fail_on(), v1::FAIL_ON_SLOWER);
  if (wants_times && report.has_comparison() && report.comparison().max_slowdown() == 0)
    return Failed("the coordinator is too old for --fail-on slower; upgrade it");
  if (submission.optimise() && !report.run().optimise())
    return Failed("the coordinator is too old for --optimise; upgrade it");
  if (submission.has_survey() && !report.run().has_survey())
    return Failed("the coordinator is too old for a survey; upgrade it");
  return {};
}

/// A run that is detached has no report yet.
Expected<SubmittedRun> RunRemotely(const SubmitOptions& options, const fs::path& scratch,
                                   const std::stop_token& stop) {
  Order order = TRY(DraftOrder(options, scratch));
  const std::vector<std::string> toolchains = TRY(RemoteToolchains(order.toolchains.toolchains));
  FarmLink farm = TRY(LinkToFarm(options.server, stop));
  TRY(AddNodeTests(order, stop));
  const Connection& coordinator = farm.coordinator;
  if (order.submission.fix().bundle()) {
    order.submission.mutable_fix()->set_board(
        FindBoardToolchain(TRY(ListWorkers(coordinator, stop)), options.pool, toolchains.at(0)));
  }
  TRY(UploadFiles(coordinator, order, stop));
  const std::string run = TRY(Send(coordinator, order, toolchains, options.pool, stop));
  if (options.detach) {
    Print(run + "\n");
    SayPage(farm, run, stop);
    WarnOfUnserved(coordinator, run, stop);
    return SubmittedRun{{}, std::move(farm)};
  }
  Say("submitted run " + run);
  SayPage(farm, run, stop);
  std::optional<v1::Report> report = TRY(AwaitReport(coordinator, run, stop));
  if (!report) {
    const std::string server = "--server " + coordinator.address;
    return Failed("run {0} goes on; use 'opgrid report {0} --wait {1}' or 'opgrid cancel {0} {1}'",
                  run, server);
  }
  TRY(CheckFlagsWereKnown(order.submission, *report));
  return Conclude(*std::move(report), std::move(farm), order);
}

}  // namespace

Expected<SubmittedRun> RunLocally(const SubmitOptions& options, const fs::path& scratch,
                                  const std::stop_token& stop) {
  Order order = TRY(DraftOrder(options, scratch));
  const std::vector<Toolchain> toolchains = TRY(ChooseToolchains(order.toolchains));
  TRY(ChooseBoards(order.toolchains.boards, toolchains));
  const std::vector<std::string> ids(
      std::from_range,
      std::views::transform(toolchains, [](const Toolchain& each) { return each.id().Text(); }));
  TRY(Prepare(toolchains, stop, Say));
  const bool has_second_opinion = TRY(InstallSecondOpinion(toolchains, stop, Say)).has_value();
  TRY(AddNodeTests(order, stop));

  FarmLink farm = TRY(LinkToFarm({}, stop));
  const Connection& coordinator = farm.coordinator;
  TRY(MakeRoom(farm, stop));
  for (const Toolchain& toolchain : toolchains) TRY(RememberRecipe(toolchain));
  OwnWorker worker{order.toolchains, options.jobs, has_second_opinion};
  // Where there is sure to be work, the toolchains should start while the models are sharded.
  const bool has_new_files = TRY(UploadFiles(coordinator, order, stop));
  if (!has_new_files && !order.submission.no_cache() && order.submission.recheck() == 0) {
    worker.more_arguments = {"--expect-cached"};
  } else if (!order.submission.models_only()) {
    worker.more_arguments = {"--expect-cases"};
  }
  const std::string run = TRY(Send(coordinator, order, ids, worker.pool, stop));
  SayPage(farm, run, stop);
  {
    // It begins only now that the run keeps its files and its baseline.
    const std::jthread collector([&] { CollectIfDue(farm, stop); });
    TRY(WorkOn(coordinator, run, worker, stop));
  }
  v1::Report report = TRY(GetReport(coordinator, run));
  return Conclude(std::move(report), std::move(farm), order);
}

Expected<SubmittedRun> RunToReport(const SubmitOptions& options, const fs::path& scratch,
                                   const std::stop_token& stop) {
  return options.server.address.empty() ? RunLocally(options, scratch, stop)
                                        : RunRemotely(options, scratch, stop);
}

Expected<ExitStatus> Submit(const SubmitOptions& options, const std::stop_token& stop) {
  const ScratchFolder scratch = TRY(ScratchFolder::CreateTemporary());
  const SubmittedRun run = TRY(RunToReport(options, scratch.path(), stop));
  if (options.detach) return ExitStatus::kClean;
  const ExitStatus status =
      TRY(DeliverReport(run.report, options.output, run.farm, stop, run.hints));
  if (!run.save_outputs.empty())
    TRY(SaveOutputs(run.report, run.farm.coordinator, run.save_outputs, scratch.path(), stop));
  return status;
}

}  // namespace opgrid
