#include "cli/device/dependent_run.h"

#include <set>

#include "cli/farm/run_client.h"
#include "shared/base/digest.h"
#include "shared/base/text.h"
#include "shared/results/nodes.h"
#include "shared/results/verdict.h"

namespace opgrid {

Expected<v1::Report> RunDependent(const Connection& coordinator, const v1::Errand& parent,
                                  const std::string& toolchain, const OwnWorker& worker,
                                  const std::stop_token& stop) {
  v1::Submission submission;
  *submission.mutable_errand() = parent;
  submission.add_toolchains(toolchain);
  submission.set_pool(worker.pool);
  // Each job must reach the worker, and no device is there to try smaller models on.
  submission.set_no_cache(true);
  submission.set_no_reduce(true);
  const std::string run = TRY(SubmitRun(coordinator, submission, stop));
  TRY(WorkOn(coordinator, run, worker, stop));

  v1::Report report = TRY(GetReport(coordinator, run));
  if (report.run().state() == v1::RUN_STATE_CANCELLED) return Failed("it was interrupted");
  if (report.run().state() != v1::RUN_STATE_FINISHED) return Failed("{}", report.run().failure());
  const std::string& abandoned = report.run().toolchains(0).abandoned();
  if (!abandoned.empty()) return Failed("{}", Printable(abandoned));
  return report;
}

std::string DigestOfTrials(const v1::Plan& plan) {
  std::set<std::string> trials;
  for (const v1::Case& one : plan.cases()) trials.insert(one.trial());
  for (const v1::Model& model : plan.models()) trials.insert(DataOf(model));
  return DigestOf(Join(trials));
}

}  // namespace opgrid
