#pragma once

#include <grpcpp/support/status.h>

#include <cstdint>
#include <memory>
#include <string_view>

#include "coordinator/access/rate_limiter.h"
#include "coordinator/access/tokens.h"
#include "shared/rpc/reloaded.h"

namespace opgrid {

/// Decides whether a call may begin. Any thread may use it.
class Gate {
 public:
  struct Knock {
    std::string_view method;
    /// The header of that name. Empty if there is none.
    std::string_view authorization;
    /// How many the connection has presented before.
    size_t wrong_tokens = 0;
  };

  /// With null `tokens`, everybody is one admin.
  Gate(std::shared_ptr<Reloaded<Tokens>> tokens, int64_t calls_per_second)
      : tokens_(std::move(tokens)), calls_per_second_(calls_per_second) {}

  grpc::Status Admit(const Knock& knock, RateLimiter::Clock::time_point now);

 private:
  grpc::Status Authorize(const Caller& caller, std::string_view method,
                         RateLimiter::Clock::time_point now);
  grpc::Status Refuse(grpc::StatusCode code, std::string_view method, const std::string& reason,
                      RateLimiter::Clock::time_point now);

  const std::shared_ptr<Reloaded<Tokens>> tokens_;
  const int64_t calls_per_second_;
  RateLimiter calls_;
  RateLimiter log_lines_;
};

}  // namespace opgrid
