#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

namespace opgrid {

/// A GET or a HEAD.
struct HttpRequest {
  /// Empty if the query lacks it.
  std::string Parameter(const std::string& name) const {
    return query.contains(name) ? query.at(name) : "";
  }

  /// From the Host header: in lower case, without the port.
  std::string host;
  bool host_is_ip_address = false;
  std::string authorization;
  /// These two are decoded.
  std::vector<std::string> path;
  std::map<std::string, std::string> query;
};

struct HttpResponse {
  static constexpr auto kHtml = "text/html; charset=utf-8";
  static constexpr auto kJson = "application/json";
  static constexpr auto kText = "text/plain; charset=utf-8";

  static HttpResponse Of(unsigned status, const char* type, std::string body) {
    return {status, {{"Content-Type", type}}, std::make_shared<std::string>(std::move(body))};
  }

  unsigned status = 0;
  std::map<std::string, std::string> headers;
  /// All readers of one page share it.
  std::shared_ptr<const std::string> body;
};

}  // namespace opgrid
