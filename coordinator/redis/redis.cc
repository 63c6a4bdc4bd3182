#include "coordinator/redis/redis.h"

#include <hiredis/hiredis.h>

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

Expected<Reply> Redis::Call(const Arguments& command) {
  Context context = TRY(Borrow());
  Expected<Reply> reply = Send(*context, command);
  const std::scoped_lock lock(mutex_);
  if (context->err == 0) {
    idle_.push_back(std::move(context));
  } else {
    // Whatever broke this connection has most likely broken the others.
    idle_.clear();
  }
  return reply;
}

Expected<Redis::Context> Redis::Borrow() {
  std::unique_lock lock(mutex_);
  if (idle_.empty()) {
    lock.unlock();
    return Open();
  }
  Context context = std::move(idle_.back());
  idle_.pop_back();
  return context;
}

Expected<Redis::Context> Redis::Open() const {
  redisOptions options{};
  if (url_.socket.empty()) {
    REDIS_OPTIONS_SET_TCP(&options, url_.host.c_str(), url_.port);
  } else {
    REDIS_OPTIONS_SET_UNIX(&options, url_.socket.c_str());
  }
  options.connect_timeout = &kConnectTimeout;
  options.command_timeout = &kCommandTimeout;
  Context context(redisConnectWithOptions(&options), redisFree);
  if (context->err != 0) {
    return Unavailable("cannot reach Redis at {}: {}", url_.Address(), context->errstr);
  }
  if (!url_.password.empty()) {
    TRY(Send(*context, {"AUTH", url_.user.empty() ? "default" : url_.user, url_.password}));
  }
  if (!url_.database.empty()) TRY(Send(*context, {"SELECT", url_.database}));
  return context;
}

Expected<Reply> Redis::Send(redisContext& context, const Arguments& command) const {
  std::vector<const char*> starts;
  std::vector<size_t> lengths;
  for (const std::string& argument : command) {
    starts.push_back(argument.data());
    lengths.push_back(argument.size());
  }
  const std::unique_ptr<redisReply, void (*)(void*)> raw(
      static_cast<redisReply*>(redisCommandArgv(&context, static_cast<int>(command.size()),
                                                starts.data(), lengths.data())),
      freeReplyObject);
  if (!raw) return Unavailable("lost Redis at {}: {}", url_.Address(), context.errstr);

  Reply reply = Copy(*raw);
  if (raw->type != REDIS_REPLY_ERROR) return reply;
  if (reply.text.starts_with("NOSCRIPT")) return NotFound("{}", reply.text);
  if (reply.text.starts_with("LOADING") || reply.text.starts_with("BUSY ")) {
    return Unavailable("Redis at {} is not ready: {}", url_.Address(), reply.text);
  }
  return Failed("Redis at {} refused: {}", url_.Address(), reply.text);
}

}  // namespace opgrid
