#include "shared/base/fair_semaphore.h"

namespace opgrid {

FairSemaphore::Permit::Permit(FairSemaphore& semaphore, const std::stop_token& stop)
    : semaphore_(semaphore) {
  Await(stop, std::chrono::steady_clock::time_point::max());
}

FairSemaphore::Permit::Permit(FairSemaphore& semaphore, std::chrono::milliseconds patience)
    : semaphore_(semaphore) {
  Await({}, std::chrono::steady_clock::now() + patience);
}

void FairSemaphore::Permit::Await(const std::stop_token& stop,
                                  std::chrono::steady_clock::time_point deadline) {
  std::unique_lock lock(semaphore_.mutex_);
  if (semaphore_.free_ > 0) {
    --semaphore_.free_;
    granted_ = true;
    return;
  }
  const auto place = semaphore_.line_.insert(semaphore_.line_.end(), this);
  if (!turn_.wait_until(lock, stop, deadline, [this] { return granted_; })) {
    semaphore_.line_.erase(place);
  }
}

FairSemaphore::Permit::~Permit() {
  if (!granted_) return;
  const std::scoped_lock lock(semaphore_.mutex_);
  if (semaphore_.line_.empty()) {
    ++semaphore_.free_;
    return;
  }
  Permit& next = *semaphore_.line_.front();
  semaphore_.line_.pop_front();
  next.granted_ = true;
  next.turn_.notify_one();
}

}  // namespace opgrid
