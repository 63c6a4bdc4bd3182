#include "coordinator/store/news.h"

#include <algorithm>
#include <utility>

namespace opgrid {

void News::Announce(const std::string& topic) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = topics_.find(topic); found != topics_.end()) Wake(found);
}

void News::Wake(Topics::iterator topic) {
  for (Listener* listener : topic->second.listeners) {
    if (std::exchange(listener->has_news_, true)) continue;
    listener->woken_.notify_one();
    if (topic->first.starts_with(kJobs)) return;
  }
}

Expected<> News::Relay(RedisConnection& connection, const std::stop_token& stop) {
  TRY(connection.Call({"SUBSCRIBE", "opgrid:news"}));
  const std::stop_callback interrupt(stop, [&connection] { connection.Interrupt(); });
  while (true) {
    const Expected<Reply> message = connection.Receive();
    if (stop.stop_requested()) return {};
    Announce(TRY(message).elements.back().text);
  }
}

News::Listener::Listener(News& news, const std::set<std::string>& topics) : news_(news) {
  const std::scoped_lock lock(news_.mutex_);
  for (const std::string& name : topics) {
    const auto topic = news_.topics_.try_emplace(name).first;
    std::list<Listener*>& listeners = topic->second.listeners;
    places_.push_back({topic, listeners.insert(listeners.end(), this)});
  }
}

News::Listener::~Listener() {
  const std::scoped_lock lock(news_.mutex_);
  for (const auto& [topic, position] : places_) {
    topic->second.listeners.erase(position);
    if (topic->second.listeners.empty()) {
      news_.topics_.erase(topic);
    } else if ((passes_on_ || has_news_) && topic->first.starts_with(kJobs)) {
      Wake(topic);
    }
  }
}

bool News::Listener::Wait(const std::stop_token& stop, std::chrono::nanoseconds limit) {
  std::unique_lock lock(news_.mutex_);
  woken_.wait_for(lock, stop, std::min<std::chrono::nanoseconds>(limit, kLookAgainAfter),
                  [this] { return has_news_; });
  return std::exchange(has_news_, false);
}

bool News::Listener::TakeTurnToLook() {
  const std::scoped_lock lock(news_.mutex_);
  const Clock::time_point now = Clock::now();
  bool is_due = false;
  for (const Place& place : places_) {
    is_due |= place.topic->first.starts_with(kJobs) && place.topic->second.next_look <= now;
  }
  if (!is_due) return false;
  for (const Place& place : places_) place.topic->second.next_look = now + kLookAgainAfter;
  return true;
}

}  // namespace opgrid
