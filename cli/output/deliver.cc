#include "cli/output/deliver.h"

#include <unistd.h>

#include <format>
#include <map>
#include <span>
#include <string>

#include "report/analysis/notes.h"
#include "report/analysis/outcome.h"
#include "report/summary/summary.h"
#include "shared/base/files.h"
#include "shared/base/text.h"
#include "shared/rpc/blob_client.h"
#include "shared/terminal/terminal.h"

namespace opgrid {
namespace {

Expected<std::map<std::string, std::string>> FetchLogs(const Connection& coordinator,
                                                       std::span<const std::string> digests,
                                                       const std::stop_token& stop) {
  const auto scratch = TRY(ScratchFolder::CreateTemporary());
  const BlobStore blobs = TRY(BlobStore::Open(scratch.path()));
  TRY(DownloadThoseThatExist(coordinator, {digests.begin(), digests.end()}, blobs, stop));
  std::map<std::string, std::string> logs;
  for (const std::string& digest : digests) {
    if (blobs.Has(digest)) logs[digest] = TRY(blobs.Read(digest));
  }
  return logs;
}

}  // namespace

Expected<> CheckOutputs(const OutputOptions& options,
                        const std::vector<std::filesystem::path>& inputs) {
  return CheckReportFiles(options.files, inputs);
}

Expected<ExitStatus> DeliverReport(const v1::Report& report, const OutputOptions& options,
                                   const FarmLink& farm, const std::stop_token& stop,
                                   CommandHints hints) {
  hints.server = farm.local == nullptr ? farm.coordinator.address : "";
  const ExitStatus status = StatusOf(report);
  const bool has_matrix = status != ExitStatus::kBadInput &&
                          (!report.plan().models().empty() || !report.plan().cases().empty());
  if (has_matrix && !UsesStandardOutput(options.files)) {
    Print(RenderSummary(report, Terminal::Of(STDOUT_FILENO), options.everything, hints));
  }
  for (const std::string& note : ListNotes(report.run())) Say(note);
  for (const std::string& gap : ListGaps(report)) Say(gap);
  if (const size_t count = CountFailedOn(report); count > 0)
    Say(std::format("--fail-on rejects {}", Count(count, "whole-model result")));

  const auto fetch_logs = [&](std::span<const std::string> digests) {
    auto logs = FetchLogs(farm.coordinator, digests, stop);
    if (!logs) Say("the HTML report lacks logs: " + logs.error().message);
    return logs;
  };
  TRY(WriteReportFiles(options.files, report, {hints.server, fetch_logs}));
  return status;
}

}  // namespace opgrid
