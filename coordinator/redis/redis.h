#pragma once

#include <cstdint>
#include <mutex>
#include <vector>

#include "coordinator/redis/connection.h"
#include "coordinator/redis/redis_url.h"
#include "shared/base/error.h"
#include "shared/base/fair_semaphore.h"

namespace opgrid {

/// A pool of connections to the primary, which any thread may use.
class Redis {
 public:
  using Arguments = RedisConnection::Arguments;

  explicit Redis(RedisUrl url) : url_(std::move(url)) {}

  Expected<Reply> Call(const Arguments& command);

  /// Uses none of its present connections again.
  void Disconnect();

  const RedisUrl& url() const { return url_; }

 private:
  /// Redis does one thing at a time, so more would only use up descriptors.
  static constexpr int kMostConnections = 16;

  const RedisUrl url_;
  /// Without an order, some of hundreds of callers wait until they give up.
  FairSemaphore vacancies_{kMostConnections};
  std::mutex mutex_;
  std::vector<RedisConnection> idle_;
  uint64_t disconnections_ = 0;
};

}  // namespace opgrid
