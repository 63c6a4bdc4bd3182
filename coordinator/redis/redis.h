#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "coordinator/redis/redis_url.h"
#include "shared/base/error.h"

struct redisContext;  // NOLINT(readability-identifier-naming): hiredis names it.

namespace opgrid {

/// Nil is the empty reply.
struct Reply {
  int64_t integer = 0;
  std::string text;
  std::vector<Reply> elements;
};

/// A pool of connections that any thread may use.
class Redis {
 public:
  using Arguments = std::vector<std::string>;

  explicit Redis(RedisUrl url) : url_(std::move(url)) {}

  /// The error is kUnavailable if Redis is out of reach or busy. The command may then have run.
  Expected<Reply> Call(const Arguments& command);

 private:
  using Context = std::unique_ptr<redisContext, void (*)(redisContext*)>;

  Expected<Context> Borrow();
  Expected<Context> Open() const;
  Expected<Reply> Send(redisContext& context, const Arguments& command) const;

  const RedisUrl url_;
  std::mutex mutex_;
  std::vector<Context> idle_;
};

}  // namespace opgrid
