#pragma once

#include <memory>
#include <string>

#include "coordinator/access/access.h"
#include "coordinator/http/http_server.h"
#include "coordinator/runs/farm.h"
#include "shared/base/error.h"

namespace opgrid {

struct WebOptions {
  /// HOST:PORT, or empty for no pages. Port 0 picks a free one, which is logged.
  std::string listen;
  /// Where readers find the pages, if that is not `listen`.
  std::string url;
};

/// Serves the farm's pages, from Start until it is destroyed.
class WebServer {
 public:
  /// Checks the options and takes the port. Without `options.listen`, it serves nothing.
  static Expected<WebServer> Bind(const WebOptions& options, const Access& access);

  /// `api_address` is where the coordinator listens. It is empty for the local farm.
  void Start(Farm& farm, const std::string& api_address);

  /// What links begin with, such as https://farm:7480. Empty if there are no pages, or if they are
  /// on all of the machine's addresses and nobody has named one.
  const std::string& url() const { return url_; }

 private:
  Access access_;
  std::string listen_host_;
  std::string url_;
  std::unique_ptr<HttpServer> http_;
};

}  // namespace opgrid
