#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <semaphore>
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

/// One thread uses it at a time.
class RedisConnection {
 public:
  using Arguments = std::vector<std::string>;

  static Expected<RedisConnection> Open(const RedisUrl& url);

  /// The error is kUnavailable if Redis is out of reach or busy, and the command may then have run.
  /// It is kFull if Redis's memory or disk is, and the command has then changed nothing.
  Expected<Reply> Call(const Arguments& command);
  /// After SUBSCRIBE: waits for the next message, for as long as it takes.
  Expected<Reply> Receive();
  /// Breaks the connection. This alone may be called by another thread.
  void Interrupt() const;

  bool IsBroken() const;

 private:
  RedisConnection(redisContext* context, std::string address);

  /// Takes over hiredis's reply, which is null after a failure.
  Expected<Reply> Interpret(void* raw) const;

  std::unique_ptr<redisContext, void (*)(redisContext*)> context_;
  std::string address_;
};

/// A pool of connections that any thread may use.
class Redis {
 public:
  using Arguments = RedisConnection::Arguments;

  explicit Redis(RedisUrl url) : url_(std::move(url)) {}

  Expected<Reply> Call(const Arguments& command);

  const RedisUrl& url() const { return url_; }

 private:
  /// Redis does one thing at a time, so more would only use up descriptors.
  static constexpr int kMostConnections = 16;

  Expected<Reply> CallOnAnyConnection(const Arguments& command);

  const RedisUrl url_;
  std::counting_semaphore<> vacancies_{kMostConnections};
  std::mutex mutex_;
  std::vector<RedisConnection> idle_;
};

}  // namespace opgrid
