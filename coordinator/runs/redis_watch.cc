#include "coordinator/runs/redis_watch.h"

#include <spdlog/spdlog.h>

#include <thread>
#include <utility>

#include "coordinator/redis/durability.h"
#include "coordinator/redis/primary.h"
#include "coordinator/store/mending.h"
#include "shared/process/stop_signals.h"
#include "shared/program/complaint.h"

namespace opgrid {
namespace {

constexpr std::chrono::seconds kLookForFailover{1};

struct KnownRedis {
  std::string server;
  std::vector<std::string> warnings;
};

/// Returns when a new connection leads to another server. The old primary may go on answering, and
/// even take writes that will be thrown away.
void AwaitFailover(const RedisUrl& url, const std::string& server, const std::stop_token& stop) {
  while (SleepFor(kLookForFailover, stop)) {
    const auto now = ConnectToPrimary(url, kLookForFailover).and_then([](RedisConnection fresh) {
      return IdOfServer(fresh);
    });
    if (now && *now != server) return;
  }
}

/// Lasts as long as one connection to Redis. One that comes back may have other settings, and may
/// have lost anything.
Expected<> AttendToRedis(Farm& farm, KnownRedis& last, const std::stop_token& stop) {
  Redis& redis = farm.state.redis();
  RedisConnection connection = TRY(ConnectToPrimary(redis.url()));
  const std::string server = TRY(IdOfServer(connection));
  if (std::exchange(last.server, server) != server) redis.Disconnect();
  TRY(farm.state.CheckFormat());
  const std::vector<std::string> warnings = ListRiskySettings(redis);
  if (std::exchange(last.warnings, warnings) != warnings) {
    for (const std::string& warning : warnings) spdlog::warn("{}", warning);
  }
  TRY(MendAfterRestart(farm.state));
  const std::jthread lookout([&](const std::stop_token& own) {
    if (!redis.url().socket.empty()) return;
    AwaitFailover(redis.url(), server, own);
    if (own.stop_requested()) return;
    spdlog::warn("Redis has failed over, or has restarted");
    redis.Disconnect();
    connection.Interrupt();
  });
  return farm.news.Relay(connection, stop);
}

}  // namespace

void KeepAttendingToRedis(const std::stop_token& stop, Farm& farm) {
  Complaint complaint("watching Redis");
  KnownRedis last;
  do {
    const Expected<> ended = AttendToRedis(farm, last, stop);
    // The dispatcher logs a Redis that is out of reach.
    if (!ended && ended.error().kind != Error::Kind::kUnavailable) complaint.Note(ended);
  } while (SleepFor(News::kLookAgainAfter, stop));
}

}  // namespace opgrid
