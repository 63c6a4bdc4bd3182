#include "report/page/log_excerpts.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "shared/process/bounded_log.h"

namespace opgrid {
namespace {

// A log can have a mebibyte, and a batch is held in memory.
constexpr size_t kLogsPerBatch = 50;

LogExcerpts::Excerpt ExcerptOf(std::string_view whole) {
  const std::string_view log = absl::StripTrailingAsciiWhitespace(whole);
  BoundedLog bounded(LogExcerpts::kMostBytesEach);
  bounded.AddLine(log);
  return {bounded.Text(), log.size() >= LogExcerpts::kMostBytesEach};
}

}  // namespace

LogExcerpts LogExcerpts::Fetch(std::span<const std::string> digests, const LogSource& source) {
  LogExcerpts excerpts;
  const size_t most = std::min(digests.size(), kMostLogs);
  size_t bytes = 0;
  for (size_t start = 0; start < most && bytes < kMostBytes; start += kLogsPerBatch) {
    const auto batch = digests.subspan(start, std::min(kLogsPerBatch, most - start));
    const auto logs = source(batch);
    if (!logs) {
      excerpts.failure = logs.error().message;
      break;
    }
    excerpts.gone += batch.size() - logs->size();
    for (const std::string& digest : batch) {
      if (!logs->contains(digest) || bytes >= kMostBytes) continue;
      bytes += (excerpts.by_digest[digest] = ExcerptOf(logs->at(digest))).text.size();
    }
  }
  return excerpts;
}

}  // namespace opgrid
