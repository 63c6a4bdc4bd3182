#include "coordinator/redis/durability.h"

#include <re2/re2.h>

#include <chrono>

namespace opgrid {
namespace {

constexpr std::chrono::milliseconds kLongestSync{15'000};

}  // namespace

Expected<std::string> InfoField(Redis& redis, const std::string& section,
                                const std::string& field) {
  std::string value;
  RE2::PartialMatch(TRY(redis.Call({"INFO", section})).text, "\n" + field + R"(:(\S+))", &value);
  return value;
}

Expected<> WriteDurably(Redis& redis, const Redis::Arguments& command) {
  // WAITAOF covers one connection's writes, and holds that connection for up to a second.
  RedisConnection connection = TRY(RedisConnection::Open(redis.url()));
  TRY(connection.Call(command));
  const Expected<Reply> synced =
      connection.Call({"WAITAOF", "1", "0", std::to_string(kLongestSync.count())});
  if (!synced && synced.error().message.contains("appendonly is disabled")) return {};
  if (TRY(synced).elements.at(0).integer == 1) return {};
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
