#include "coordinator/redis/redis_url.h"

#include <boost/url/parse.hpp>

namespace opgrid {

Expected<RedisUrl> RedisUrl::Parse(std::string_view text) {
  const auto url = boost::urls::parse_uri(text);
  if (url && url->scheme() == "unix" && !url->path().empty())
    return RedisUrl{.socket = url->path()};
  if (url && url->scheme() == "rediss") {
    return Invalid("this build cannot speak TLS to Redis; use redis:// through a tunnel");
  }
  if (!url || url->scheme() != "redis" || url->host().empty()) {
    return Invalid("the Redis URL must be redis://[USER:PASSWORD@]HOST[:PORT][/DB] or unix:PATH");
  }
  RedisUrl parsed{.host = url->host_address(), .user = url->user(), .password = url->password()};
  if (url->has_port()) parsed.port = url->port_number();
  if (!url->segments().empty()) parsed.database = url->segments().front();
  return parsed;
}

std::string RedisUrl::Address() const {
  return socket.empty() ? std::format("{}:{}", host, port) : socket;
}

}  // namespace opgrid
