#include "coordinator/redis/redis.h"

#include <optional>

#include "coordinator/redis/primary.h"

namespace opgrid {

void Redis::Disconnect() {
  const std::scoped_lock lock(mutex_);
  idle_.clear();
  ++disconnections_;
}

Expected<Reply> Redis::Call(const Arguments& command) {
  const FairSemaphore::Permit permit(vacancies_, RedisConnection::kLongestCall);
  if (!permit.granted()) return Unavailable("Redis at {} does not answer", url_.Address());
  std::optional<RedisConnection> connection;
  std::unique_lock lock(mutex_);
  const uint64_t before = disconnections_;
  if (!idle_.empty()) {
    connection = std::move(idle_.back());
    idle_.pop_back();
  }
  lock.unlock();
  if (!connection) connection = TRY(ConnectToPrimary(url_));
  Expected<Reply> reply = connection->Call(command);
  // Whatever broke this connection has most likely broken the others.
  if (connection->IsBroken()) Disconnect();

  lock.lock();
  if (disconnections_ == before) idle_.push_back(*std::move(connection));
  return reply;
}

}  // namespace opgrid
