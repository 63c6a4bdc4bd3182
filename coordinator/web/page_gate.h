#pragma once

#include <optional>
#include <set>
#include <string>

#include "coordinator/access/access.h"
#include "coordinator/access/gate.h"
#include "coordinator/http/message.h"

namespace opgrid {

/// Holds a request for a page to the API's rules, and to the names that this server has.
class PageGate {
 public:
  /// `hosts` are in lower case. IP addresses, localhost and the certificate's names are known too.
  PageGate(const Access& access, std::set<std::string> hosts)
      : access_(access),
        hosts_(std::move(hosts)),
        gate_(access.tokens, access.options.calls_per_second) {}

  /// Nothing if the request may go on.
  std::optional<HttpResponse> Refuse(const HttpRequest& request);

 private:
  bool IsOwnHost(const HttpRequest& request) const;

  const Access access_;
  const std::set<std::string> hosts_;
  Gate gate_;
};

}  // namespace opgrid
