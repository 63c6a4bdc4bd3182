#pragma once

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <list>
#include <mutex>
#include <stop_token>

namespace opgrid {

/// Lets a few threads at a time do something costly, in the order in which they came.
class FairSemaphore {
 public:
  /// Holds a place for as long as it exists.
  class Permit {
   public:
    /// Waits for its turn, or for a stop request, which the caller must then check for.
    Permit(FairSemaphore& semaphore, const std::stop_token& stop);
    /// Waits for its turn, but no longer than `patience`.
    Permit(FairSemaphore& semaphore, std::chrono::milliseconds patience);
    Permit(const Permit&) = delete;
    Permit& operator=(const Permit&) = delete;
    ~Permit();

    bool granted() const { return granted_; }

   private:
    void Await(const std::stop_token& stop, std::chrono::steady_clock::time_point deadline);

    FairSemaphore& semaphore_;
    /// One for each permit, so that a free place wakes one thread and not hundreds.
    std::condition_variable_any turn_;
    bool granted_ = false;
  };

  explicit FairSemaphore(size_t places) : free_(places) {}

  size_t Waiting() {
    const std::scoped_lock lock(mutex_);
    return line_.size();
  }

 private:
  std::mutex mutex_;
  /// Zero while anyone waits: a place goes straight to the first in line.
  size_t free_;
  std::list<Permit*> line_;
};

}  // namespace opgrid
