#pragma once

#include <string>

#include "coordinator/http/message.h"
#include "coordinator/runs/farm.h"
#include "shared/base/error.h"

// Each function makes one page. None changes anything.
namespace opgrid {

struct PageContext {
  Farm& farm;
  const HttpRequest& request;
  /// For commands on a page: the API's address, or empty for the local farm.
  std::string server;
  /// Empty if it is not known.
  std::string pages_url;
};

Expected<HttpResponse> RunListPage(const PageContext& context);
Expected<HttpResponse> ProgressPage(const PageContext& context, const StoredRun& stored);
Expected<HttpResponse> ReportPage(const PageContext& context, const StoredRun& stored);
Expected<HttpResponse> ReportAsJson(const PageContext& context, const StoredRun& stored);
Expected<HttpResponse> LogPage(const PageContext& context, const StoredRun& stored);
Expected<HttpResponse> ComparisonPage(const PageContext& context);
Expected<HttpResponse> SuitePage(const PageContext& context, const std::string& suite);
Expected<HttpResponse> FarmPage(const PageContext& context);

/// As ReportRun, but it refuses a report that is too large for a page.
Expected<v1::Report> ReportForPage(Farm& farm, const StoredRun& stored);

/// The page at the request's address, or a page that says why there is none.
HttpResponse Route(const PageContext& context);

}  // namespace opgrid
