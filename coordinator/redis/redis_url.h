#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "coordinator/redis/tls.h"
#include "shared/base/error.h"

namespace opgrid {

struct RedisUrl {
  /// Set instead of host and port.
  std::string socket;
  /// With sentinels, the name under which they know the primary.
  std::string host;
  int port = 6379;
  std::string user;
  std::string password;
  std::string database;
  /// Unset for a connection in the clear.
  std::optional<TlsFiles> tls;
  /// They say where the primary is.
  std::vector<RedisUrl> sentinels;

  /// redis[s]://[USER:PASSWORD@]HOST[:PORT][/DATABASE], or unix:PATH. No error repeats the
  /// password.
  static Expected<RedisUrl> Parse(std::string_view text);

  /// `address` is [USER:PASSWORD@]HOST[:PORT]. The sentinel is reached with the same TLS.
  Expected<> AddSentinel(std::string_view address);

  /// Safe to log.
  std::string Address() const;
};

}  // namespace opgrid
