#include "coordinator/metrics/activity.h"

#include <absl/strings/str_split.h>

#include <cstdlib>
#include <limits>
#include <ranges>
#include <set>

#include "coordinator/runs/run_requests.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

/// The toolchains that the farm has met. Each gets its series even at zero, so that a rate or an
/// autoscaler can tell "none" from "unknown".
using ToolchainIds = std::set<std::string>;

std::string_view StateOf(const v1::Offer& offer) {
  if (offer.has_fingerprint()) return "ready";
  return offer.has_fault() ? "faulty" : "starting";
}

Expected<> MeasureWorkers(Farm& farm, MetricSet& metrics, ToolchainIds& toolchains) {
  auto& total = metrics.Gauge("opgrid_workers", "Workers heard from within a lease period.");
  auto& offers = metrics.Gauge("opgrid_toolchain_workers", "Workers that offer a toolchain.");
  auto& boards = metrics.Gauge("opgrid_boards", "1 for the state that a board is in.");
  const std::vector<v1::Worker> workers = TRY(farm.workers.List());
  total.Add({}, static_cast<double>(workers.size()));
  for (const v1::Worker& worker : workers) {
    for (const v1::Offer& offer : worker.offers()) {
      toolchains.insert(offer.toolchain());
      offers.Add({{"toolchain", offer.toolchain()}, {"state", std::string(StateOf(offer))}}, 1);
    }
    for (const v1::Board& board : worker.boards()) {
      // A worker that has just restarted is listed twice for a while.
      boards.RaiseTo(
          {{"host", worker.host()}, {"board", board.name()}, {"state", WordFor(board.state())}}, 1);
    }
  }
  for (const std::string& toolchain : toolchains) {
    offers.Add({{"toolchain", toolchain}, {"state", "ready"}}, 0);
  }
  return {};
}

Expected<> MeasureJobs(Farm& farm, MetricSet& metrics, ToolchainIds& toolchains) {
  auto& jobs = metrics.Counter("opgrid_jobs_total", "Jobs that workers have finished.");
  auto& retries = metrics.Counter("opgrid_job_retries_total", "Jobs that were queued again.");
  auto& hits = metrics.Counter("opgrid_cache_hits_total", "Jobs answered from the cache.");
  auto& durations = metrics.Histogram("opgrid_job_duration_seconds", "A job's time on a worker.");
  const std::vector<std::string> counters = Texts(TRY(farm.state.Apply("read_counters")));
  for (const auto pair : std::views::chunk(counters, 2)) {
    std::vector<std::string> field = absl::StrSplit(pair[0], '|');
    field.resize(3);
    const std::string &kind = field[0], &toolchain = field[1], &detail = field[2];
    const double count = std::strtod(pair[1].c_str(), nullptr);
    const Labels labels = {{"toolchain", toolchain}};
    toolchains.insert(toolchain);
    if (kind == "jobs") jobs.Add({{"toolchain", toolchain}, {"verdict", detail}}, count);
    if (kind == "retries") retries.Add(labels, count);
    if (kind == "cache_hits") hits.Add(labels, count);
    if (kind == "milliseconds") durations.Add(labels, count / 1000);
    if (kind == "duration") {
      durations.AddToBucket(labels, std::strtod(detail.c_str(), nullptr),
                            static_cast<uint64_t>(count));
    }
  }
  for (const std::string& toolchain : toolchains) {
    const Labels labels = {{"toolchain", toolchain}};
    retries.Add(labels, 0);
    hits.Add(labels, 0);
    for (const double bound : kJobSecondsBounds) durations.AddToBucket(labels, bound, 0);
    durations.AddToBucket(labels, std::numeric_limits<double>::infinity(), 0);
  }
  return {};
}

Expected<> MeasureRuns(Farm& farm, MetricSet& metrics, ToolchainIds& toolchains) {
  auto& runs = metrics.Gauge("opgrid_runs", "Runs that have not ended.");
  auto& unserved =
      metrics.Gauge("opgrid_unserved_runs", "Runs that want a toolchain that no worker offers.");
  for (const v1::RunState state : {v1::RUN_STATE_SHARDING, v1::RUN_STATE_RUNNING}) {
    runs.Add({{"state", WordFor(state)}}, 0);
  }
  for (const std::string& id : TRY(farm.runs.List(RunStore::Which::kUnfinished))) {
    const v1::Run run = TRY(DescribeRun(farm, TRY(farm.runs.Load(id))));
    if (IsFinal(run.state())) continue;
    runs.Add({{"state", WordFor(run.state())}}, 1);
    for (const v1::ToolchainProgress& progress : run.toolchains()) {
      toolchains.insert(progress.toolchain());
      const bool is_due = progress.jobs() == 0 || progress.done() < progress.jobs();
      if (progress.unserved() && is_due && progress.abandoned().empty()) {
        unserved.Add({{"toolchain", progress.toolchain()}}, 1);
      }
    }
  }
  for (const std::string& toolchain : toolchains) unserved.Add({{"toolchain", toolchain}}, 0);
  return {};
}

Expected<> MeasureQueues(Farm& farm, MetricSet& metrics, const ToolchainIds& toolchains) {
  auto& jobs = metrics.Gauge("opgrid_queue_jobs", "Jobs that are waiting or leased.");
  auto& age = metrics.Gauge("opgrid_queue_age_seconds", "The age of the oldest such job.");
  std::vector<QueueDepth> queues = TRY(farm.queue.Measure());
  for (const std::string& toolchain : toolchains) queues.push_back({toolchain});
  for (const auto& [toolchain, waiting, leased, oldest] : queues) {
    jobs.Add({{"toolchain", toolchain}, {"state", "waiting"}}, static_cast<double>(waiting));
    jobs.Add({{"toolchain", toolchain}, {"state", "leased"}}, static_cast<double>(leased));
    age.RaiseTo({{"toolchain", toolchain}}, std::chrono::duration<double>(oldest).count());
  }
  return {};
}

}  // namespace

Expected<> MeasureActivity(Farm& farm, MetricSet& metrics) {
  ToolchainIds toolchains;
  // Those in use come first, so that it is retired toolchains that pass the limit on labels.
  TRY(MeasureWorkers(farm, metrics, toolchains));
  TRY(MeasureJobs(farm, metrics, toolchains));
  TRY(MeasureRuns(farm, metrics, toolchains));
  return MeasureQueues(farm, metrics, toolchains);
}

}  // namespace opgrid
