#include "coordinator/redis/connection.h"

#include <hiredis/hiredis.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <span>

namespace opgrid {
namespace {

constexpr std::chrono::seconds kLongestConnect{5};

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

Expected<RedisConnection> RedisConnection::Open(const RedisUrl& url, std::chrono::seconds timeout) {
  redisOptions options{};
  if (url.socket.empty()) {
    REDIS_OPTIONS_SET_TCP(&options, url.host.c_str(), url.port);
  } else {
    REDIS_OPTIONS_SET_UNIX(&options, url.socket.c_str());
  }
  const timeval to_connect{.tv_sec = std::min(timeout, kLongestConnect).count()};
  const timeval to_answer{.tv_sec = timeout.count()};
  options.connect_timeout = &to_connect;
  options.command_timeout = &to_answer;
  RedisConnection connection(redisConnectWithOptions(&options), url.Address());
  redisContext* const context = connection.context_.get();
  const std::string failure = "cannot reach Redis at " + url.Address();
  if (context->err != 0) return Unavailable("{}: {}", failure, context->errstr);
  // A subscriber sends nothing, so it would never notice that its peer is gone.
  if (url.socket.empty()) redisEnableKeepAlive(context);
  if (url.tls) {
    connection.tls_ = TRY(WithContext(failure, TlsStream::Start(context->fd, url.host, *url.tls)));
  }
  if (!url.password.empty()) {
    TRY(connection.Call({"AUTH", url.user.empty() ? "default" : url.user, url.password}));
  }
  if (!url.database.empty()) TRY(connection.Call({"SELECT", url.database}));
  return connection;
}

Expected<Reply> RedisConnection::Call(const Arguments& command) {
  if (const Expected<> sent = Send(command); !sent) return Lose(sent.error());
  return ReadReply(/*waits_for_ever=*/false);
}

Expected<Reply> RedisConnection::Receive() { return ReadReply(/*waits_for_ever=*/true); }

void RedisConnection::Interrupt() const { shutdown(context_->fd, SHUT_RDWR); }

Expected<> RedisConnection::Send(const Arguments& command) {
  std::vector<const char*> starts;
  std::vector<size_t> lengths;
  for (const std::string& argument : command) {
    starts.push_back(argument.data());
    lengths.push_back(argument.size());
  }
  const auto count = static_cast<int>(command.size());
  if (tls_) {
    char* bytes = nullptr;
    const auto size = redisFormatCommandArgv(&bytes, count, starts.data(), lengths.data());
    const std::unique_ptr<char, void (*)(char*)> owned(bytes, redisFreeCommand);
    if (size < 0) return Failed("out of memory");
    return tls_->Write({bytes, static_cast<size_t>(size)});
  }
  int status = redisAppendCommandArgv(context_.get(), count, starts.data(), lengths.data());
  for (int is_done = 0; status == REDIS_OK && is_done == 0;) {
    status = redisBufferWrite(context_.get(), &is_done);
  }
  if (status != REDIS_OK) return Failed("{}", context_->errstr);
  return {};
}

Expected<> RedisConnection::ReadMore() {
  if (!tls_) {
    if (redisBufferRead(context_.get()) != REDIS_OK) return Failed("{}", context_->errstr);
    return {};
  }
  // It holds a whole TLS record, so that nothing waits where poll cannot see it.
  std::array<char, 1 << 14> buffer;
  const size_t size = TRY(tls_->Read(buffer));
  redisReaderFeed(context_->reader, buffer.data(), size);
  return {};
}

Expected<Reply> RedisConnection::ReadReply(bool waits_for_ever) {
  void* raw = nullptr;
  while (redisGetReplyFromReader(context_.get(), &raw) == REDIS_OK && raw == nullptr) {
    pollfd readable{.fd = context_->fd, .events = POLLIN};
    if (waits_for_ever) TEMP_FAILURE_RETRY(poll(&readable, 1, -1));
    if (const Expected<> read = ReadMore(); !read) return Lose(read.error());
  }
  const std::unique_ptr<redisReply, void (*)(void*)> owned(static_cast<redisReply*>(raw),
                                                           freeReplyObject);
  if (!owned) return Lose({.message = context_->errstr});
  Reply reply = Copy(*owned);
  if (owned->type == REDIS_REPLY_ERROR) return Explain(reply.text);
  return reply;
}

std::unexpected<Error> RedisConnection::Lose(const Error& cause) {
  is_broken_ = true;
  return Unavailable("lost Redis at {}: {}", address_, cause.message);
}

std::unexpected<Error> RedisConnection::Explain(const std::string& refusal) {
  const std::string code = refusal.substr(0, refusal.find(' '));
  const std::string cause = refusal.substr(0, refusal.find(" script: "));
  if (code == "NOSCRIPT") return NotFound("{}", refusal);
  if (code == "OOM") return Full("Redis at {} has reached its maxmemory", address_);
  if (code == "MISCONF") return Full("Redis at {} cannot write to its disk: {}", address_, cause);
  // After a failover, only a new connection leads to the new primary.
  if (code == "READONLY" || code == "MASTERDOWN" || code == "UNBLOCKED" ||
      refusal.contains("cannot be used with replica")) {
    return Lose({.message = cause});
  }
  if (code == "LOADING" || code == "BUSY" || code == "NOREPLICAS") {
    return Unavailable("Redis at {} is not ready: {}", address_, cause);
  }
  return Failed("Redis at {} refused: {}", address_, refusal);
}

}  // namespace opgrid
