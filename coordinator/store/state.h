#pragma once

#include <string>
#include <string_view>

#include "coordinator/redis/redis.h"
#include "shared/base/error.h"

namespace opgrid {

/// The farm's state in Redis, reached only through the operations of the Lua script.
class State {
 public:
  /// Lua cannot unpack many more arguments than this.
  static constexpr size_t kMostArguments = 6000;

  /// Without `sync`, ChangeDurably does not wait.
  explicit State(RedisUrl url, bool sync = true);

  /// Marks an empty Redis as ours, and refuses one in a format that this version cannot read.
  Expected<> CheckFormat();

  Expected<Reply> Apply(std::string_view operation, const Redis::Arguments& arguments = {});
  Expected<> Change(std::string_view operation, const Redis::Arguments& arguments);
  /// Returns once the change is on Redis's disk, if Redis keeps an append-only file.
  Expected<> ChangeDurably(std::string_view operation, const Redis::Arguments& arguments);

  Redis& redis() { return redis_; }

 private:
  Redis redis_;
  const bool sync_;
  std::string script_sha1_;
};

template <typename Message>
Expected<Message> ParseStored(const std::string& bytes) {
  Message message;
  if (!message.ParseFromString(bytes)) return Failed("a record in Redis is damaged");
  return message;
}

std::vector<std::string> Texts(Reply list);

}  // namespace opgrid
