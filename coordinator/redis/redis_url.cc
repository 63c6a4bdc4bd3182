#include "coordinator/redis/redis_url.h"

#include <boost/url/parse.hpp>
#include <re2/re2.h>

namespace opgrid {

Expected<RedisUrl> RedisUrl::Parse(std::string_view text) {
  const auto url = boost::urls::parse_uri(text);
  if (url && url->scheme() == "unix" && !url->path().empty())
    return RedisUrl{.socket = url->path(), .user = url->user(), .password = url->password()};
  if (url && url->scheme() == "rediss") {
    return Invalid("this build cannot speak TLS to Redis; use redis:// through a tunnel");
  }
  // With a bare / ? or # in it, part of a password would pass for the address, which is logged.
  static const RE2 database(R"(/?\d*)");
  if (!url || url->scheme() != "redis" || url->host().empty() || url->has_query() ||
      url->has_fragment() || !RE2::FullMatch(url->path(), database)) {
    return Invalid(
        "the Redis URL must be redis://[USER:PASSWORD@]HOST[:PORT][/DB] or unix:PATH, with any "
        "punctuation in the password percent-encoded");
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
