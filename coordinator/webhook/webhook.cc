#include "coordinator/webhook/webhook.h"

#include <nlohmann/json.hpp>
#include <spdlog/spdlog.h>

#include "coordinator/http/http_client.h"
#include "coordinator/web/addresses.h"
#include "coordinator/web/pages.h"
#include "coordinator/webhook/notice.h"
#include "shared/base/credential_variables.h"
#include "shared/program/complaint.h"
#include "shared/rpc/secrets.h"

namespace opgrid {
namespace {

/// It must be longer than a post can take, or two coordinators would both post.
constexpr std::chrono::seconds kTryAgainAfter{15};
constexpr std::chrono::hours kGiveUpAfter{24};

Expected<> PostNotice(Farm& farm, const std::string& id, const std::string& webhook,
                      const std::string& pages_url, const std::stop_token& stop) {
  const Expected<StoredRun> stored = farm.runs.Load(id);
  if (!stored && stored.error().kind == Error::Kind::kNotFound) return farm.runs.DropNotice(id);
  const v1::Run run = TRY(stored).run;
  // An import may have completed it meanwhile.
  if (run.complete() && run.regressions() == 0) return farm.runs.DropNotice(id);
  const std::chrono::sys_seconds ended{std::chrono::seconds(run.ended().seconds())};
  if (std::chrono::system_clock::now() - ended > kGiveUpAfter) {
    spdlog::warn("the webhook has not taken the notice of run {} within a day; giving up", id);
    return farm.runs.DropNotice(id);
  }
  // Without its report, the notice only lacks the details.
  v1::Report report = ReportForPage(farm, *stored).value_or(v1::Report());
  *report.mutable_run() = run;
  AddPage(pages_url, *report.mutable_run());
  TRY(PostJson(webhook, nlohmann::json{{"text", WriteNotice(report)}}.dump(), stop));
  spdlog::info("told the webhook of run {}", id);
  return farm.runs.DropNotice(id);
}

}  // namespace

Expected<std::string> ReadWebhook(const std::filesystem::path& file) {
  std::string url = ReadVariable(kWebhookVariable);
  if (!file.empty()) {
    const std::string text = TRY(ReadSecretFile(file));
    const std::vector<NumberedLine> lines = SignificantLines(text);
    if (lines.size() != 1) return Invalid("{} must hold one address", file.native());
    url = lines.front().text;
  }
  if (!url.empty())
    TRY(WithContext(file.empty() ? kWebhookVariable : file.c_str(), CheckHttpUrl(url)));
  return url;
}

void KeepPostingNotices(const std::stop_token& stop, Farm& farm, const std::string& webhook,
                        const std::string& pages_url) {
  News::Listener listener(farm.news, {News::kRuns});
  Complaint complaint("posting to the webhook");
  while (!stop.stop_requested()) {
    // Others complain of a Redis that is away.
    const std::string run = farm.runs.ClaimNotice(kTryAgainAfter).value_or("");
    if (run.empty()) {
      listener.Wait(stop);
    } else {
      complaint.Note(PostNotice(farm, run, webhook, pages_url, stop));
    }
  }
}

}  // namespace opgrid
