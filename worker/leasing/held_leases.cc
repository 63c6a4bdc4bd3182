#include "worker/leasing/held_leases.h"

#include <ranges>

namespace opgrid {

std::stop_token HeldLeases::Add(const std::string& token) {
  const std::scoped_lock lock(mutex_);
  std::stop_source& drop = leases_[token];
  if (dropping_all_) drop.request_stop();
  return drop.get_token();
}

void HeldLeases::Remove(const std::string& token) {
  const std::scoped_lock lock(mutex_);
  leases_.erase(token);
}

std::vector<std::string> HeldLeases::Tokens() {
  const std::scoped_lock lock(mutex_);
  return {std::from_range, std::views::keys(leases_)};
}

void HeldLeases::Drop(const std::string& token) {
  const std::scoped_lock lock(mutex_);
  if (const auto lease = leases_.find(token); lease != leases_.end()) lease->second.request_stop();
}

void HeldLeases::DropAll() {
  const std::scoped_lock lock(mutex_);
  dropping_all_ = true;
  for (std::stop_source& drop : std::views::values(leases_)) drop.request_stop();
}

}  // namespace opgrid
