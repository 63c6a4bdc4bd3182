#include "coordinator/web/web_server.h"

#include <absl/strings/ascii.h>
#include <boost/url/url.hpp>
#include <spdlog/spdlog.h>

#include <ctime>

#include "coordinator/http/http_client.h"
#include "coordinator/web/page_cache.h"
#include "coordinator/web/page_gate.h"
#include "coordinator/web/pages.h"

namespace opgrid {
namespace {

std::string HostOf(const std::string& address) {
  return absl::AsciiStrToLower(address.substr(0, address.rfind(':')));
}

bool IsEveryAddress(const std::string& host) { return host == "0.0.0.0" || host == "[::]"; }

/// Unlike the clock's time, it does not grow while runs have the processor.
std::chrono::nanoseconds ThreadTime() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

Expected<std::string> OriginOf(const std::string& url) {
  TRY(CheckHttpUrl(url));
  boost::urls::url parsed(url);
  if (!parsed.segments().empty() || parsed.has_query() || parsed.has_fragment()) {
    return Invalid("the pages must be at the root of their host, as in https://farm:7480");
  }
  return std::string(parsed.normalize().encoded_origin());
}

class PageHandler final : public HttpHandler {
 public:
  PageHandler(Farm& farm, const Access& access, std::set<std::string> hosts,
              std::string api_address, std::string url)
      : farm_(farm),
        gate_(access, std::move(hosts)),
        api_address_(std::move(api_address)),
        url_(std::move(url)) {}

  std::optional<HttpResponse> AnswerAtOnce(const HttpRequest& request) override {
    return gate_.Refuse(request).or_else(
        [&] { return cache_.Find(request, PageCache::Clock::now()); });
  }

  HttpResponse Answer(const HttpRequest& request) override {
    // It may have been made while this request waited.
    if (const auto page = cache_.Find(request, PageCache::Clock::now())) return *page;
    const auto start = ThreadTime();
    HttpResponse page = Route({farm_, request, ServerFor(request), url_});
    cache_.Keep(request, page, ThreadTime() - start, PageCache::Clock::now());
    return page;
  }

 private:
  std::string ServerFor(const HttpRequest& request) const {
    if (!IsEveryAddress(HostOf(api_address_))) return api_address_;
    return request.host + api_address_.substr(api_address_.rfind(':'));
  }

  Farm& farm_;
  PageGate gate_;
  PageCache cache_;
  const std::string api_address_;
  const std::string url_;
};

}  // namespace

Expected<WebServer> WebServer::Bind(const WebOptions& options, const Access& access) {
  WebServer server;
  if (options.listen.empty()) return server;
  if (!options.url.empty()) server.url_ = TRY(WithContext("--web-url", OriginOf(options.url)));
  server.http_ = TRY(HttpServer::Bind(options.listen, access.certificate));
  TRY(access.CheckExposure(options.listen, "read the runs' reports and logs"));
  server.access_ = access;
  server.listen_host_ = HostOf(options.listen);
  if (server.url_.empty() && !IsEveryAddress(server.listen_host_)) {
    server.url_ = std::format("{}://{}:{}", access.certificate ? "https" : "http",
                              server.listen_host_, server.http_->port());
  }
  return server;
}

void WebServer::Start(Farm& farm, const std::string& api_address) {
  if (!http_) return;
  std::set<std::string> hosts = {listen_host_};
  if (!url_.empty()) hosts.insert(boost::urls::url(url_).host());
  http_->Start(std::make_unique<PageHandler>(farm, access_, hosts, api_address, url_));
  if (url_.empty()) {
    spdlog::info("pages are on port {}; add --web-url to get links to them", http_->port());
  } else {
    spdlog::info("pages are at {}", url_);
  }
}

}  // namespace opgrid
