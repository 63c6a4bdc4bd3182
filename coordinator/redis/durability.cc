#include "coordinator/redis/durability.h"

#include <re2/re2.h>
#include <spdlog/spdlog.h>

#include <chrono>

#include "coordinator/redis/primary.h"

namespace opgrid {
namespace {

constexpr std::chrono::milliseconds kWaitForSync{2'500};
constexpr int kWaitsForSync = 6;
constexpr std::chrono::milliseconds kLongestCopy{2'000};

/// For a write that is still not synced after well over a second. Redis syncs when its clock is a
/// second past the last sync, so after a step back it does not even try, perhaps for months.
Expected<bool> HasStoppedSyncing(RedisConnection& connection) {
  const Reply setting = connection.Call({"CONFIG", "GET", "appendfsync"}).value_or(Reply{});
  const Reply info = TRY(connection.Call({"INFO", "persistence"}));
  return setting.elements.size() == 2 && setting.elements[1].text == "everysec" &&
         FieldOfInfo(info, "aof_last_write_status") == "ok" &&
         FieldOfInfo(info, "aof_pending_bio_fsync") == "0" &&
         FieldOfInfo(info, "aof_buffer_length") == "0";
}

}  // namespace

Expected<std::string> InfoField(Redis& redis, const std::string& section,
                                const std::string& field) {
  return FieldOfInfo(TRY(redis.Call({"INFO", section})), field);
}

Expected<> CheckServer(Redis& redis, bool writes_durably) {
  const Reply info = TRY(redis.Call({"INFO", "server"}));
  const std::string address = redis.url().Address();
  // Valkey gives 7.2 here, the version that it began from.
  const std::string text = FieldOfInfo(info, "redis_version");
  std::pair<int, int> version;
  RE2::PartialMatch(text, R"(^(\d+)\.(\d+))", &version.first, &version.second);
  if (version < (writes_durably ? std::pair(7, 2) : std::pair(7, 0))) {
    return Invalid("Redis at {} has version {}; opgrid needs Redis 7.2 or newer, or Valkey",
                   address, text);
  }
  const std::string mode = FieldOfInfo(info, "redis_mode") + FieldOfInfo(info, "server_mode");
  if (mode.contains("sentinel"))
    return Invalid("{} is a sentinel; give it to --redis-sentinel", address);
  if (mode.contains("cluster"))
    return Invalid("Redis at {} is a cluster, which opgrid cannot use", address);
  if (!writes_durably) return {};
  // A user who may not call it would otherwise be refused only after a run has been stored.
  TRY(redis.Call({"WAITAOF", "0", "0", "1"}));
  return {};
}

Expected<> WriteDurably(Redis& redis, const Redis::Arguments& command) {
  // WAITAOF covers one connection's writes, and holds that connection for up to a second.
  RedisConnection connection = TRY(ConnectToPrimary(redis.url()));
  TRY(connection.Call(command));
  // A replica that lags too far is not waited for, and neither is a user who may not ask.
  const std::string replicas =
      FieldOfInfo(TRY(connection.Call({"INFO", "replication"})), "connected_slaves");
  if (replicas != "0") {
    const auto copied = connection.Call({"WAIT", replicas, std::to_string(kLongestCopy.count())});
    if (connection.IsBroken()) TRY(copied);
  }
  for (int waits = 0; waits < kWaitsForSync; ++waits) {
    const Expected<Reply> synced =
        connection.Call({"WAITAOF", "1", "0", std::to_string(kWaitForSync.count())});
    if (!synced && synced.error().message.contains("appendonly is disabled")) return {};
    if (TRY(synced).elements.at(0).integer == 1) return {};
    if (TRY(HasStoppedSyncing(connection))) {
      spdlog::warn(
          "Redis at {} has stopped syncing its AOF, as it does after its clock steps back. A "
          "power cut may lose runs until you restart it",
          redis.url().Address());
      return {};
    }
  }
  return Unavailable("Redis at {} has not written to its disk; check that, and its appendfsync",
                     redis.url().Address());
}

std::vector<std::string> ListRiskySettings(Redis& redis) {
  std::vector<std::string> warnings;
  const Reply fsync = redis.Call({"CONFIG", "GET", "appendfsync"}).value_or(Reply{});
  if (InfoField(redis, "persistence", "aof_enabled") == "0") {
    warnings.emplace_back(
        "Redis keeps no append-only file (AOF), so its restart loses runs; start it with "
        "--appendonly yes");
  } else if (fsync.elements.size() == 2 && fsync.elements[1].text == "no") {
    warnings.emplace_back(
        "Redis never syncs its AOF, so no submission can be acknowledged; set its appendfsync to "
        "everysec, or pass --no-sync");
  }
  const std::string policy = InfoField(redis, "memory", "maxmemory_policy").value_or("");
  if (!policy.empty() && policy != "noeviction") {
    warnings.push_back(std::format(
        "Redis's maxmemory-policy is {}, so it may drop jobs and results; set it to noeviction",
        policy));
  }
  return warnings;
}

}  // namespace opgrid
