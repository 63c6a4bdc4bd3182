#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "coordinator/access/certificate.h"
#include "coordinator/http/message.h"
#include "shared/base/error.h"
#include "shared/rpc/reloaded.h"

namespace opgrid {

class HttpHandler {
 public:
  virtual ~HttpHandler() = default;

  /// Answers what needs no work. It must not block, since one thread serves all connections.
  virtual std::optional<HttpResponse> AnswerAtOnce(const HttpRequest& request) = 0;
  /// Answers the rest, on one of a few threads.
  virtual HttpResponse Answer(const HttpRequest& request) = 0;
};

/// Serves GET and HEAD, within the limits in access/limits.h. Its threads have a low priority.
class HttpServer {
 public:
  /// `address` is HOST:PORT. A null `certificate` means no TLS.
  static Expected<std::unique_ptr<HttpServer>> Bind(
      const std::string& address, std::shared_ptr<Reloaded<Certificate>> certificate);

  virtual ~HttpServer() = default;

  virtual uint16_t port() const = 0;
  /// Serves until it is destroyed.
  virtual void Start(std::unique_ptr<HttpHandler> handler) = 0;
};

}  // namespace opgrid
