#include "coordinator/redis/redis.h"

#include <hiredis/hiredis.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <optional>
#include <span>

namespace opgrid {
namespace {

constexpr timeval kConnectTimeout{.tv_sec = 5};
constexpr timeval kCommandTimeout{.tv_sec = 20};

Reply Copy(const redisReply& raw) {
  Reply reply{.integer = raw.integer};
  if (raw.str != nullptr) reply.text.assign(raw.str, raw.len);
  reply.elements.reserve(raw.elements);
  for (const redisReply* element : std::span(raw.element, raw.elements)) {
    reply.elements.push_back(Copy(*element));
  }
  return reply;
}

}  // namespace

RedisConnection::RedisConnection(redisContext* context, std::string address)
    : context_(context, redisFree), address_(std::move(address)) {}

Expected<RedisConnection> RedisConnection::Open(const RedisUrl& url) {
  redisOptions options{};
  if (url.socket.empty()) {
    REDIS_OPTIONS_SET_TCP(&options, url.host.c_str(), url.port);
  } else {
    REDIS_OPTIONS_SET_UNIX(&options, url.socket.c_str());
  }
  options.connect_timeout = &kConnectTimeout;
  options.command_timeout = &kCommandTimeout;
  RedisConnection connection(redisConnectWithOptions(&options), url.Address());
  if (connection.IsBroken()) {
    return Unavailable("cannot reach Redis at {}: {}", url.Address(), connection.context_->errstr);
  }
  // A subscriber sends nothing, so it would never notice that its peer is gone.
  if (url.socket.empty()) redisEnableKeepAlive(connection.context_.get());
  if (!url.password.empty()) {
    TRY(connection.Call({"AUTH", url.user.empty() ? "default" : url.user, url.password}));
  }
  if (!url.database.empty()) TRY(connection.Call({"SELECT", url.database}));
  return connection;
}

Expected<Reply> RedisConnection::Call(const Arguments& command) {
  std::vector<const char*> starts;
  std::vector<size_t> lengths;
  for (const std::string& argument : command) {
    starts.push_back(argument.data());
    lengths.push_back(argument.size());
  }
  return Interpret(redisCommandArgv(context_.get(), static_cast<int>(command.size()), starts.data(),
                                    lengths.data()));
}

Expected<Reply> RedisConnection::Receive() {
  void* raw = nullptr;
  if (redisGetReplyFromReader(context_.get(), &raw) == REDIS_OK && raw == nullptr) {
    pollfd readable{.fd = context_->fd, .events = POLLIN};
    TEMP_FAILURE_RETRY(poll(&readable, 1, -1));
    redisGetReply(context_.get(), &raw);
  }
  return Interpret(raw);
}

void RedisConnection::Interrupt() const { shutdown(context_->fd, SHUT_RDWR); }

bool RedisConnection::IsBroken() const { return context_->err != 0; }

Expected<Reply> RedisConnection::Interpret(void* raw) const {
  const std::unique_ptr<redisReply, void (*)(void*)> owned(static_cast<redisReply*>(raw),
                                                           freeReplyObject);
  if (!owned) return Unavailable("lost Redis at {}: {}", address_, context_->errstr);
  Reply reply = Copy(*owned);
  if (owned->type != REDIS_REPLY_ERROR) return reply;

  const std::string_view code = std::string_view(reply.text).substr(0, reply.text.find(' '));
  if (code == "NOSCRIPT") return NotFound("{}", reply.text);
  if (code == "OOM") return Full("Redis at {} has reached its maxmemory", address_);
  if (code == "MISCONF") {
    return Full("Redis at {} cannot write to its disk: {}", address_,
                reply.text.substr(0, reply.text.find(" script: ")));
  }
  if (code == "LOADING" || code == "BUSY" || code == "READONLY" || code == "MASTERDOWN") {
    return Unavailable("Redis at {} is not ready: {}", address_, reply.text);
  }
  return Failed("Redis at {} refused: {}", address_, reply.text);
}

Expected<Reply> Redis::Call(const Arguments& command) {
  if (!vacancies_.try_acquire_for(std::chrono::seconds(kCommandTimeout.tv_sec))) {
    return Unavailable("Redis at {} does not answer", url_.Address());
  }
  Expected<Reply> reply = CallOnAnyConnection(command);
  vacancies_.release();
  return reply;
}

Expected<Reply> Redis::CallOnAnyConnection(const Arguments& command) {
  std::optional<RedisConnection> connection;
  if (const std::scoped_lock lock(mutex_); !idle_.empty()) {
    connection = std::move(idle_.back());
    idle_.pop_back();
  }
  if (!connection) connection = TRY(RedisConnection::Open(url_));
  Expected<Reply> reply = connection->Call(command);

  const std::scoped_lock lock(mutex_);
  if (connection->IsBroken()) {
    // Whatever broke this connection has most likely broken the others.
    idle_.clear();
  } else {
    idle_.push_back(*std::move(connection));
  }
  return reply;
}

}  // namespace opgrid
