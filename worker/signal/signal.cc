#include "worker/signal/signal.h"

#include <algorithm>

namespace opgrid {

uint64_t Signal::Seen() {
  const std::scoped_lock lock(mutex_);
  return count_;
}

void Signal::Notify() {
  const std::scoped_lock lock(mutex_);
  ++count_;
  changed_.notify_all();
}

void Signal::WaitPast(uint64_t seen, const std::stop_token& stop, std::chrono::nanoseconds limit) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, stop, std::min<std::chrono::nanoseconds>(limit, kLongestWait),
                    [&] { return count_ != seen; });
}

}  // namespace opgrid
