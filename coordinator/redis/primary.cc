#include "coordinator/redis/primary.h"

#include <absl/strings/numbers.h>
#include <re2/re2.h>

#include "shared/base/text.h"

namespace opgrid {
namespace {

// The next one may well answer.
constexpr std::chrono::seconds kWaitForSentinel{2};

Expected<RedisConnection> OpenIfPrimary(const RedisUrl& url, std::chrono::seconds timeout) {
  RedisConnection connection = TRY(RedisConnection::Open(url, timeout));
  if (FieldOfInfo(TRY(connection.Call({"INFO", "replication"})), "role") == "slave") {
    return Unavailable("Redis at {} is a replica, and not the primary", url.Address());
  }
  return connection;
}

Expected<Reply> AskSentinel(RedisUrl sentinel, const RedisUrl& primary) {
  const RedisConnection::Arguments question = {"SENTINEL", "GET-MASTER-ADDR-BY-NAME", primary.host};
  Expected<Reply> answer = TRY(RedisConnection::Open(sentinel, kWaitForSentinel)).Call(question);
  if (answer || !answer.error().message.contains("NOAUTH") || primary.password.empty())
    return answer;
  // Sentinels often have the password of the servers that they watch.
  sentinel.user = primary.user;
  sentinel.password = primary.password;
  return TRY(RedisConnection::Open(sentinel, kWaitForSentinel)).Call(question);
}

Expected<RedisConnection> ConnectThrough(const RedisUrl& sentinel, RedisUrl url,
                                         std::chrono::seconds timeout) {
  const Reply address = TRY(AskSentinel(sentinel, url));
  if (address.elements.size() != 2 || !absl::SimpleAtoi(address.elements[1].text, &url.port)) {
    return Failed("the sentinel at {} knows no primary '{}'", sentinel.Address(), url.host);
  }
  url.host = address.elements[0].text;
  url.sentinels.clear();
  return OpenIfPrimary(url, timeout);
}

}  // namespace

Expected<RedisConnection> ConnectToPrimary(const RedisUrl& url, std::chrono::seconds timeout) {
  if (url.sentinels.empty()) return OpenIfPrimary(url, timeout);
  std::vector<std::string> causes;
  for (const RedisUrl& sentinel : url.sentinels) {
    Expected<RedisConnection> connection = ConnectThrough(sentinel, url, timeout);
    if (connection) return connection;
    causes.push_back(connection.error().message);
  }
  return Unavailable("no sentinel leads to {}: {}", url.Address(), Join(causes, "; "));
}

std::string FieldOfInfo(const Reply& info, const std::string& field) {
  std::string value;
  RE2::PartialMatch(info.text, "\n" + field + R"(:(\S+))", &value);
  return value;
}

Expected<std::string> IdOfServer(RedisConnection& connection) {
  return FieldOfInfo(TRY(connection.Call({"INFO", "server"})), "run_id");
}

}  // namespace opgrid
