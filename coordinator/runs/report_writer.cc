#include "coordinator/runs/report_writer.h"

#include "report/analysis/outcome.h"
#include "report/analysis/support.h"
#include "shared/results/verdict.h"

namespace opgrid {

Expected<> ReportWriter::SetAside(v1::Report& report) {
  if (report.columns().empty()) return {};
  Count(report);
  is_complete_ &= IsComplete(report);
  v1::Report part;
  part.mutable_columns()->Swap(report.mutable_columns());
  return Append(part);
}

Expected<std::string> ReportWriter::Finish(v1::Report& report) {
  Count(report);
  v1::Run& run = *report.mutable_run();
  run.set_findings(findings_);
  run.set_errors(errors_);
  run.set_failed_on(failed_on_);
  run.set_complete(run.complete() && is_complete_);
  TRY(Append(report));
  std::string digest = TRY(blob_->Commit());
  TRY(blobs_.Sync({digest}));
  return digest;
}

void ReportWriter::Count(const v1::Report& report) {
  findings_ += CountCells(report, IsFinding) + CountFindingsOfSearch(report);
  failed_on_ += CountFailedOn(report);
  errors_ += CountCells(report, [](v1::Verdict verdict) { return verdict == v1::VERDICT_ERROR; });
}

Expected<> ReportWriter::Append(const v1::Report& part) {
  if (!blob_) blob_.emplace(TRY(blobs_.StartWriting()));
  return blob_->Append(part.SerializeAsString());
}

}  // namespace opgrid
