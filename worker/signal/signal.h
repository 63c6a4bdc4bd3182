#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <stop_token>

namespace opgrid {

/// Wakes threads that wait for something to change. Every wait is short, so that a change made by
/// another process is found by looking again.
class Signal {
 public:
  static constexpr std::chrono::milliseconds kLongestWait{500};

  /// Take this before looking, so that a change in between is not missed.
  uint64_t Seen();
  void Notify();
  void WaitPast(uint64_t seen, const std::stop_token& stop,
                std::chrono::nanoseconds limit = kLongestWait);

 private:
  std::mutex mutex_;
  std::condition_variable_any changed_;
  uint64_t count_ = 0;
};

}  // namespace opgrid
