#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>

namespace opgrid {

/// Allows each key a steady rate, and a burst of some seconds' worth. Any thread may use it.
class RateLimiter {
 public:
  using Clock = std::chrono::steady_clock;

  static constexpr std::chrono::seconds kBurst{5};

  /// A call that is refused costs nothing.
  bool Admit(const std::string& key, int64_t per_second, Clock::time_point now) {
    const std::scoped_lock lock(mutex_);
    Clock::time_point& paid_until = paid_until_[key];
    const Clock::time_point next =
        std::max(paid_until, now) + Clock::duration(std::chrono::seconds(1)) / per_second;
    if (next - now > kBurst) return false;
    paid_until = next;
    return true;
  }

 private:
  std::mutex mutex_;
  /// When the calls so far would have been made, at the steady rate.
  std::map<std::string, Clock::time_point> paid_until_;
};

}  // namespace opgrid
