#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <string>

namespace opgrid {

/// Estimates how long the queued jobs will take, from the pace of the latest ones.
class TimeLeft {
 public:
  using Clock = std::chrono::steady_clock;

  /// `run` counts the jobs that workers have done, without those from the cache.
  void Note(uint64_t run, Clock::time_point now);
  /// Such as "about 40 s left". Empty while the jobs so far cannot tell.
  std::string Describe(uint64_t waiting, Clock::time_point now) const;

 private:
  struct Mark {
    Clock::time_point time;
    uint64_t run = 0;
  };

  std::deque<Mark> marks_;
};

}  // namespace opgrid
