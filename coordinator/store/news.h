#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <set>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "coordinator/redis/connection.h"
#include "shared/base/error.h"

namespace opgrid {

/// Wakes the threads that wait for a change in Redis, whichever coordinator makes it. The topics
/// are those of keys.lua. News can be missed, so whoever waits also looks again now and then.
class News {
 public:
  class Listener;

  static constexpr std::chrono::milliseconds kLookAgainAfter{500};
  static constexpr auto kRuns = "runs";
  static constexpr auto kOffers = "offers";
  static std::string OfRun(const std::string& run) { return "run " + run; }
  static std::string OfWorker(const std::string& worker) { return "worker " + worker; }
  static std::string OfJobs(const std::string& queue) { return std::string(kJobs) + queue; }

  /// Jobs wake only the listener that has waited longest, which passes the news on if it got any.
  /// Other topics wake all.
  void Announce(const std::string& topic);

  /// Announces what Redis publishes, until stopped or until the connection breaks.
  Expected<> Relay(RedisConnection& connection, const std::stop_token& stop);

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::string_view kJobs = "jobs ";

  struct Topic {
    std::list<Listener*> listeners;
    Clock::time_point next_look;
  };
  using Topics = std::map<std::string, Topic, std::less<>>;

  static void Wake(Topics::iterator topic);

  std::mutex mutex_;
  Topics topics_;
};

/// Create it before looking, so that a change in between is not missed.
class News::Listener {
 public:
  Listener(News& news, const std::set<std::string>& topics);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener();

  /// Returns whether there was news within `limit`, or within kLookAgainAfter if that is less.
  bool Wait(const std::stop_token& stop, std::chrono::nanoseconds limit = kLookAgainAfter);

  /// True for one of a queue's listeners in each kLookAgainAfter, so that a thousand idle workers
  /// cost Redis no more than one.
  bool TakeTurnToLook();

  /// It has taken jobs, and there may be more.
  void PassOn() { passes_on_ = true; }

 private:
  friend class News;

  struct Place {
    Topics::iterator topic;
    std::list<Listener*>::iterator position;
  };

  News& news_;
  std::vector<Place> places_;
  std::condition_variable_any woken_;
  bool has_news_ = false;
  bool passes_on_ = false;
};

}  // namespace opgrid
