#pragma once

#include <string>
#include <string_view>

#include "shared/base/error.h"

namespace opgrid {

struct RedisUrl {
  /// Set instead of host and port.
  std::string socket;
  std::string host;
  int port = 6379;
  std::string user;
  std::string password;
  std::string database;

  /// redis://[USER:PASSWORD@]HOST[:PORT][/DATABASE], or unix:PATH. No error repeats the password.
  static Expected<RedisUrl> Parse(std::string_view text);

  /// Safe to log.
  std::string Address() const;
};

}  // namespace opgrid
