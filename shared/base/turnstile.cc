#include "shared/base/turnstile.h"

#include <algorithm>
#include <ranges>

namespace opgrid {

Turnstile::Pass::Pass(Turnstile& turnstile, const std::stop_token& stop) : turnstile_(turnstile) {
  std::unique_lock lock(turnstile_.mutex_);
  turnstile_.line_.push_back(this);
  turnstile_.moved_.wait(lock, stop, [this] {
    return std::ranges::contains(turnstile_.line_ | std::views::take(turnstile_.places_), this);
  });
}

Turnstile::Pass::~Pass() {
  const std::scoped_lock lock(turnstile_.mutex_);
  turnstile_.line_.remove(this);
  turnstile_.moved_.notify_all();
}

}  // namespace opgrid
