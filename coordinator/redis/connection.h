#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "coordinator/redis/redis_url.h"
#include "coordinator/redis/tls.h"
#include "shared/base/error.h"

struct redisContext;  // NOLINT(readability-identifier-naming): hiredis names it.

namespace opgrid {

/// Nil is the empty reply.
struct Reply {
  int64_t integer = 0;
  std::string text;
  std::vector<Reply> elements;
};

/// A connection to one server, whatever its role. One thread uses it at a time.
class RedisConnection {
 public:
  using Arguments = std::vector<std::string>;

  static constexpr std::chrono::seconds kLongestCall{20};

  /// It pays no heed to `url.sentinels`. `timeout` is for each call.
  static Expected<RedisConnection> Open(const RedisUrl& url,
                                        std::chrono::seconds timeout = kLongestCall);

  /// The error is kUnavailable if Redis is out of reach or busy, and the command may then have run.
  /// It is kFull if Redis's memory or disk is, and the command has then changed nothing.
  Expected<Reply> Call(const Arguments& command);
  /// After SUBSCRIBE: waits for the next message, for as long as it takes.
  Expected<Reply> Receive();
  /// Breaks the connection. This alone may be called by another thread.
  void Interrupt() const;

  /// It is closed, or its server is no longer the primary.
  bool IsBroken() const { return is_broken_; }
  const std::string& address() const { return address_; }

 private:
  RedisConnection(redisContext* context, std::string address);

  // These two give the bare cause of a failure.
  Expected<> Send(const Arguments& command);
  Expected<> ReadMore();

  Expected<Reply> ReadReply(bool waits_for_ever);
  std::unexpected<Error> Lose(const Error& cause);
  std::unexpected<Error> Explain(const std::string& refusal);

  std::unique_ptr<redisContext, void (*)(redisContext*)> context_;
  std::optional<TlsStream> tls_;
  std::string address_;
  bool is_broken_ = false;
};

}  // namespace opgrid
