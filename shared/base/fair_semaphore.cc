#include "shared/base/fair_semaphore.h"

#include <algorithm>
#include <ranges>

namespace opgrid {

FairSemaphore::Permit::Permit(FairSemaphore& semaphore, const std::stop_token& stop)
    : semaphore_(semaphore) {
  std::unique_lock lock(semaphore_.mutex_);
  semaphore_.line_.push_back(this);
  semaphore_.moved_.wait(lock, stop, [this] {
    return std::ranges::contains(semaphore_.line_ | std::views::take(semaphore_.places_), this);
  });
}

FairSemaphore::Permit::~Permit() {
  const std::scoped_lock lock(semaphore_.mutex_);
  semaphore_.line_.remove(this);
  semaphore_.moved_.notify_all();
}

}  // namespace opgrid
