#include "coordinator/web/page_cache.h"

#include <algorithm>

namespace opgrid {

std::optional<HttpResponse> PageCache::Find(const HttpRequest& request, Clock::time_point now) {
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find({request.host, request.path, request.query});
  if (found == entries_.end() || found->second.expires <= now) return std::nullopt;
  return found->second.response;
}

void PageCache::Keep(const HttpRequest& request, HttpResponse response, Clock::duration cost,
                     Clock::time_point now) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(entries_, [&](const auto& entry) { return entry.second.expires <= now; });
  size_t bytes = response.body->size();
  for (const auto& [key, entry] : entries_) bytes += entry.response.body->size();
  while (!entries_.empty() && (bytes > kMostBytes || entries_.size() >= kMostPages)) {
    const auto first = std::ranges::min_element(
        entries_, {}, [](const auto& each) { return each.second.expires; });
    bytes -= first->second.response.body->size();
    entries_.erase(first);
  }
  entries_[{request.host, request.path, request.query}] = {
      std::move(response), now + std::max<Clock::duration>(std::chrono::seconds(1), 20 * cost)};
}

}  // namespace opgrid
