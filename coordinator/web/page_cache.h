#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "coordinator/http/message.h"

namespace opgrid {

/// Keeps each page for 20 times as long as it took to make, and for at least a second. However many
/// people read a page, making it then takes at most 5% of one core. Any thread may use it.
class PageCache {
 public:
  using Clock = std::chrono::steady_clock;

  static constexpr size_t kMostPages = 1000;
  /// The newest page is kept even if it is larger.
  static constexpr size_t kMostBytes = 64 << 20;

  std::optional<HttpResponse> Find(const HttpRequest& request, Clock::time_point now);
  /// `cost` is the processor time that the page took.
  void Keep(const HttpRequest& request, HttpResponse response, Clock::duration cost,
            Clock::time_point now);

 private:
  using Key = std::tuple<std::string, std::vector<std::string>, std::map<std::string, std::string>>;
  struct Entry {
    HttpResponse response;
    Clock::time_point expires;
  };

  std::mutex mutex_;
  std::map<Key, Entry> entries_;
};

}  // namespace opgrid
