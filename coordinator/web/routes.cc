#include <absl/strings/strip.h>

#include "coordinator/runs/run_requests.h"
#include "coordinator/web/addresses.h"
#include "coordinator/web/pages.h"
#include "coordinator/web/parts.h"
#include "shared/base/text.h"

namespace opgrid {
namespace {

HttpResponse RedirectTo(const std::string& path) {
  HttpResponse response = HttpResponse::Of(302, HttpResponse::kText, "");
  response.headers["Location"] = path;
  return response;
}

Expected<HttpResponse> RouteRun(const PageContext& context, std::string_view name) {
  const bool is_json = absl::ConsumeSuffix(&name, ".json");
  const StoredRun stored = TRY(FindRun(context.farm, std::string(name)));
  if (is_json) return ReportAsJson(context, stored);
  const bool is_partial = context.request.query.contains("partial");
  // What a reader copies from the address bar must mean the same run tomorrow.
  if (name != stored.run.id()) {
    return RedirectTo(RunPath(stored.run.id()) + (is_partial ? "?partial" : ""));
  }
  if (stored.run.has_ended() || is_partial) return ReportPage(context, stored);
  return ProgressPage(context, stored);
}

Expected<HttpResponse> FindPage(const PageContext& context) {
  std::vector<std::string> path = context.request.path;
  if (!path.empty() && path.back().empty()) path.pop_back();
  const auto is = [&](std::string_view first, size_t size) {
    return path.size() == size && path[0] == first;
  };
  if (path.empty() || is("runs", 1) || is("suites", 1)) return RunListPage(context);
  if (is("runs", 2)) return RouteRun(context, path[1]);
  if (is("runs", 3) && path[2] == "log") {
    return LogPage(context, TRY(FindRun(context.farm, path[1])));
  }
  if (is("suites", 2)) return SuitePage(context, path[1]);
  if (is("compare", 1)) return ComparisonPage(context);
  if (is("farm", 1)) return FarmPage(context);
  return NotFound("there is no page at this address");
}

HttpResponse ErrorPage(const Error& error) {
  const auto page = [&](unsigned status, std::string_view title, int refresh_seconds = 0) {
    HttpResponse response = Document(title, Html::Of("<p>{}</p>", Shorten(error.message, 500)),
                                     std::chrono::seconds(refresh_seconds));
    response.status = status;
    return response;
  };
  switch (error.kind) {
    case Error::Kind::kInvalid:
      return page(400, "This cannot be shown");
    case Error::Kind::kNotFound:
      return page(404, "Not found");
    case Error::Kind::kUnavailable:
    case Error::Kind::kFull:
      return page(503, "The farm is not available", /*refresh_seconds=*/5);
    case Error::Kind::kFailed:
      break;
  }
  return page(500, "opgrid has failed");
}

}  // namespace

HttpResponse Route(const PageContext& context) {
  const Expected<HttpResponse> page = FindPage(context);
  return page ? *page : ErrorPage(page.error());
}

}  // namespace opgrid
