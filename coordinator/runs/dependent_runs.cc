#include "coordinator/runs/dependent_runs.h"

#include <algorithm>
#include <ranges>

#include "coordinator/runs/baselines.h"
#include "coordinator/runs/report_writer.h"
#include "coordinator/runs/run_requests.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

using Cells = google::protobuf::Map<std::string, v1::Result>;

/// An older, partial copy of a device's results must not undo a newer one.
void FillErrors(Cells& cells, const Cells& earlier) {
  for (auto& [name, result] : cells) {
    if (result.verdict() == v1::VERDICT_ERROR && earlier.contains(name) &&
        earlier.at(name).verdict() != v1::VERDICT_ERROR) {
      result = earlier.at(name);
    }
  }
}

void PutColumn(v1::Report& report, const v1::ToolchainProgress& progress, v1::Column column) {
  auto& toolchains = *report.mutable_run()->mutable_toolchains();
  const auto earlier =
      std::ranges::find(*report.mutable_columns(), progress.toolchain(), &v1::Column::toolchain);
  if (earlier == report.mutable_columns()->end()) {
    *toolchains.Add() = progress;
    *report.add_columns() = std::move(column);
    return;
  }
  v1::ToolchainProgress& listed =
      *std::ranges::find(toolchains, progress.toolchain(), &v1::ToolchainProgress::toolchain);
  if (listed.fingerprint() == progress.fingerprint()) {
    FillErrors(*column.mutable_cases(), earlier->cases());
    FillErrors(*column.mutable_models(), earlier->models());
  }
  listed = progress;
  *earlier = std::move(column);
}

}  // namespace

Expected<std::string> PlanOfParent(Farm& farm, const v1::Errand& parent) {
  const Expected<StoredRun> stored = farm.runs.Load(parent.run());
  if (!stored && stored.error().kind == Error::Kind::kNotFound) {
    return Invalid("{}", stored.error().message);
  }
  const v1::RunState state = TRY(stored).run.state();
  if (!IsFinal(state)) return Invalid("run {} has not ended yet", parent.run());
  if (stored->plan.empty() || state == v1::RUN_STATE_FAILED) {
    return Invalid("run {} has no cases: it is {}", parent.run(), WordFor(state));
  }
  return stored->plan;
}

Expected<> JoinColumns(Farm& farm, const v1::Errand& parent, const v1::Report& finished) {
  if (!parent.join() || finished.run().state() != v1::RUN_STATE_FINISHED) return {};
  // Another import may get there first.
  while (true) {
    const StoredRun stored = TRY(farm.runs.Load(parent.run()));
    v1::Report report = TRY(ReportRun(farm, stored));
    for (const auto& [progress, column] :
         std::views::zip(finished.run().toolchains(), finished.columns())) {
      if (progress.abandoned().empty()) PutColumn(report, progress, column);
    }
    TRY(CompareWithBaseline(farm, TRY(farm.blobs.ReadMessage<v1::Submission>(stored.submission)),
                            report));
    const std::string digest = TRY(ReportWriter(farm.blobs).Finish(report));
    if (TRY(farm.runs.Revise(report.run(), stored.report, digest))) return {};
  }
}

}  // namespace opgrid
