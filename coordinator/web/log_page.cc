#include "coordinator/web/pages.h"
#include "report/analysis/cells.h"
#include "report/formats/escaping.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

std::string LogsOf(const BlobStore& blobs, const std::string& title, const v1::Result& result) {
  // A worker cuts each log to 1 MiB, but a result could name any blob.
  constexpr uint64_t kLongestLog = 8 << 20;
  std::string log = "There is no log.";
  if (blobs.SizeOf(result.log()).value_or(0) > kLongestLog) {
    log = "This log is too long for a page. Use 'opgrid log'.";
  } else if (!result.log().empty()) {
    log = blobs.Read(result.log()).value_or("The farm has lost this log.");
  }
  std::string text = std::format("== {}: {}\n{}\n-- log\n{}\n", title, MarkedVerdict(result),
                                 result.message(), log);
  if (result.has_simulator()) text += LogsOf(blobs, title + ", simulator", result.simulator());
  if (result.has_converted()) text += LogsOf(blobs, title + ", converted", result.converted());
  if (result.has_as_written()) text += LogsOf(blobs, title + ", as written", result.as_written());
  return text;
}

}  // namespace

Expected<HttpResponse> LogPage(const PageContext& context, const StoredRun& stored) {
  const HttpRequest& request = context.request;
  const bool is_model = request.query.contains("model");
  const Subject subject{.key = request.Parameter(is_model ? "model" : "case"),
                        .is_model = is_model};
  const std::string toolchain = request.Parameter("toolchain");
  if (subject.key.empty() || toolchain.empty()) {
    return Invalid("a log's address needs 'toolchain', and 'model' or 'case'");
  }
  const v1::Report report = TRY(ReportForPage(context.farm, stored));
  const v1::Column* column = ColumnOf(report, toolchain);
  const v1::Result* result = column == nullptr ? nullptr : ResultOf(*column, subject);
  if (result == nullptr) {
    return NotFound("run {} has no result for '{}' on '{}'", stored.run.id(), subject.key,
                    toolchain);
  }
  const std::string title = std::format("{} on {}", subject.key, toolchain);
  return HttpResponse::Of(200, HttpResponse::kText,
                          PrintableLines(LogsOf(context.farm.blobs, title, *result)));
}

}  // namespace opgrid
