#include "cli/output/deliver.h"

#include <unistd.h>

#include <format>
#include <map>
#include <span>
#include <string>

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
  const auto scratch = TRY(ScratchFolder::CreateIn(std::filesystem::temp_directory_path()));
  const BlobStore blobs = TRY(BlobStore::Open(scratch.path()));
  const auto download = [&](const Digests& wanted) -> Expected<> {
    Expected<> downloaded = DownloadBlobs(coordinator, wanted, blobs, stop);
    if (!downloaded && downloaded.error().kind == Error::Kind::kNotFound) return {};
    return downloaded;
  };
  TRY(download({digests.begin(), digests.end()}));
  std::map<std::string, std::string> logs;
  for (const std::string& digest : digests) {
    // A log that is gone ends a download, and must not take the others with it.
    TRY(download({digest}));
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
  const bool has_matrix = status != ExitStatus::kBadInput && !report.plan().models().empty();
  if (has_matrix && !UsesStandardOutput(options.files)) {
    Print(RenderSummary(report, Terminal::Of(STDOUT_FILENO), options.everything, hints));
  }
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
