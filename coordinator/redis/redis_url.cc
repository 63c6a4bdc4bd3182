#include "coordinator/redis/redis_url.h"

#include <boost/url/parse.hpp>
#include <re2/re2.h>

namespace opgrid {

Expected<RedisUrl> RedisUrl::Parse(std::string_view text) {
  const auto url = boost::urls::parse_uri(text);
  if (url && url->scheme() == "unix" && !url->path().empty())
    return RedisUrl{.socket = url->path(), .user = url->user(), .password = url->password()};
  const bool has_tls = url && url->scheme() == "rediss";
  // With a bare / ? or # in it, part of a password would pass for the address, which is logged.
  static const RE2 database(R"(/?\d*)");
  if (!url || (url->scheme() != "redis" && !has_tls) || url->host().empty() || url->has_query() ||
      url->has_fragment() || !RE2::FullMatch(url->path(), database)) {
    return Invalid(
        "the Redis URL must be redis[s]://[USER:PASSWORD@]HOST[:PORT][/DB] or unix:PATH, with any "
        "punctuation in the password percent-encoded");
  }
  RedisUrl parsed{.host = url->host_address(), .user = url->user(), .password = url->password()};
  if (url->has_port()) parsed.port = url->port_number();
  if (!url->segments().empty()) parsed.database = url->segments().front();
  if (has_tls) parsed.tls.emplace();
  return parsed;
}

Expected<> RedisUrl::AddSentinel(std::string_view address) {
  constexpr int kSentinelPort = 26379;
  const std::string text = std::format("redis://{}", address);
  Expected<RedisUrl> sentinel = Parse(text);
  if (!sentinel || !sentinel->database.empty()) {
    return Invalid("a sentinel's address must be [USER:PASSWORD@]HOST[:PORT]");
  }
  if (!socket.empty()) return Invalid("with sentinels, the Redis URL must hold the primary's name");
  if (!boost::urls::parse_uri(text)->has_port()) sentinel->port = kSentinelPort;
  sentinel->tls = tls;
  sentinels.push_back(*std::move(sentinel));
  return {};
}

std::string RedisUrl::Address() const {
  if (!sentinels.empty()) return std::format("the primary '{}'", host);
  return socket.empty() ? std::format("{}:{}", host, port) : socket;
}

}  // namespace opgrid
