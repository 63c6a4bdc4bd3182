#pragma once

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
    Permit(const Permit&) = delete;
    Permit& operator=(const Permit&) = delete;
    ~Permit();

   private:
    FairSemaphore& semaphore_;
  };

  explicit FairSemaphore(size_t places) : places_(places) {}

 private:
  const size_t places_;
  std::mutex mutex_;
  std::condition_variable_any moved_;
  /// The first `places_` of them are inside.
  std::list<const Permit*> line_;
};

}  // namespace opgrid
