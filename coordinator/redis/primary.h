#pragma once

#include <chrono>
#include <string>

#include "coordinator/redis/connection.h"
#include "coordinator/redis/redis_url.h"
#include "shared/base/error.h"

namespace opgrid {

/// Opens a connection to the server that takes writes now. It asks the sentinels, if there are any.
/// A replica is kUnavailable, since a failover may be under way.
Expected<RedisConnection> ConnectToPrimary(
    const RedisUrl& url, std::chrono::seconds timeout = RedisConnection::kLongestCall);

/// `info` is the answer to INFO. Empty if it lacks the field.
std::string FieldOfInfo(const Reply& info, const std::string& field);

/// Differs for each server, and after each start of one.
Expected<std::string> IdOfServer(RedisConnection& connection);

}  // namespace opgrid
