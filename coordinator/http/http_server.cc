#include "coordinator/http/http_server.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/ascii.h>
#include <boost/asio.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/beast/core.hpp>
#include <boost/beast/http.hpp>
#include <boost/url/parse.hpp>
#include <fcntl.h>
#include <unistd.h>

#include <thread>

#include "coordinator/access/limits.h"

namespace opgrid {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace http = beast::http;
using asio::awaitable;
using Tcp = asio::ip::tcp;
using Parser = http::request_parser<http::empty_body>;

constexpr int kAnsweringThreads = 2;
/// Not the lowest priority, since these threads take locks that runs need too.
constexpr int kNiceness = 10;
/// Smaller responses are bounded by the number of connections.
constexpr size_t kLargeResponseBytes = 256 << 10;

HttpResponse Refusal(unsigned status, std::string_view reason) {
  return HttpResponse::Of(status, HttpResponse::kText, std::format("{}\n", reason));
}

std::expected<HttpRequest, HttpResponse> Decode(const Parser::value_type& message) {
  if (message.method() != http::verb::get && message.method() != http::verb::head) {
    HttpResponse refusal = Refusal(405, "These pages can only be read.");
    refusal.headers["Allow"] = "GET, HEAD";
    return std::unexpected(refusal);
  }
  const auto host = boost::urls::parse_authority(message[http::field::host]);
  if (message.count(http::field::host) != 1 || !host || host->has_userinfo()) {
    return std::unexpected(Refusal(400, "A request needs one Host header."));
  }
  const auto url = boost::urls::parse_origin_form(message.target());
  if (!url) return std::unexpected(Refusal(400, "This is not a valid address."));

  using enum boost::urls::host_type;
  HttpRequest request{.host = absl::AsciiStrToLower(host->host()),
                      .host_is_ip_address = host->host_type() == ipv4 || host->host_type() == ipv6,
                      .authorization = message[http::field::authorization],
                      .path = {url->segments().begin(), url->segments().end()}};
  for (const auto& parameter : url->params(boost::urls::encoding_opts(/*space_as_plus_=*/true))) {
    request.query[parameter.key] = parameter.value;
  }
  return request;
}

/// It points into `response`.
http::response<http::span_body<const char>> Encode(const HttpResponse& response) {
  http::response<http::span_body<const char>> message;
  message.result(response.status);
  message.set(http::field::cache_control, "no-store");
  message.set("Content-Security-Policy", "frame-ancestors 'none'");
  message.set("Cross-Origin-Resource-Policy", "same-origin");
  message.set("Referrer-Policy", "no-referrer");
  message.set("X-Content-Type-Options", "nosniff");
  for (const auto& [name, value] : response.headers) message.set(name, value);
  message.body() = {response.body->data(), response.body->size()};
  message.prepare_payload();
  return message;
}

void RunGently(asio::io_context& context) {
  // On Linux, this holds for the calling thread only.
  std::ignore = nice(kNiceness);
  const auto keep_running = asio::make_work_guard(context);
  context.run();
}

/// A failure on a connection is an exception, which ends that connection only.
class BeastServer final : public HttpServer {
 public:
  BeastServer(const std::string& host, const std::string& port,
              std::shared_ptr<Reloaded<Certificate>> certificate)
      : certificate_(std::move(certificate)),
        acceptor_(network_, *Tcp::resolver(network_).resolve(host, port).begin()) {
    // The default of 128 would lose connections when a team opens one link at once.
    acceptor_.listen(2 * limits::kPageConnections);
    acceptor_.non_blocking(true);
    fcntl(acceptor_.native_handle(), F_SETFD, FD_CLOEXEC);
  }

  ~BeastServer() override {
    network_.stop();
    answering_.stop();
  }

  uint16_t port() const override { return acceptor_.local_endpoint().port(); }

  void Start(std::unique_ptr<HttpHandler> handler) override {
    handler_ = std::move(handler);
    asio::co_spawn(network_, Accept(), asio::detached);
    threads_.emplace_back(RunGently, std::ref(network_));
    for (int i = 0; i < kAnsweringThreads; ++i)
      threads_.emplace_back(RunGently, std::ref(answering_));
  }

 private:
  using Clock = std::chrono::steady_clock;

  /// Readers queue for their turns, so a crowd is slowed down and nobody is refused.
  awaitable<void> AwaitTurn() {
    constexpr auto kInterval =
        Clock::duration(std::chrono::seconds(1)) / limits::kPageRequestsPerSecond;
    next_turn_ = std::max(next_turn_ + kInterval, Clock::now() - 10 * kInterval);
    asio::steady_timer timer(network_, next_turn_);
    co_await timer.async_wait();
  }

  awaitable<void> Accept() {
    while (true) {
      // Asio's own accept would let a child process inherit the connection, and keep it open.
      const int socket = accept4(acceptor_.native_handle(), nullptr, nullptr, SOCK_CLOEXEC);
      if (socket < 0 && errno == EAGAIN) {
        co_await acceptor_.async_wait(Tcp::acceptor::wait_read);
        continue;
      }
      if (socket >= 0) asio::co_spawn(network_, Serve(socket), asio::detached);
      // Not in the readers' queue, which could then keep every newcomer out.
      asio::steady_timer pause(network_, std::chrono::milliseconds(1));
      co_await pause.async_wait();
    }
  }

  awaitable<void> Serve(int socket) {
    beast::tcp_stream stream(network_, acceptor_.local_endpoint().protocol(), socket);
    if (connections_ >= limits::kPageConnections) co_return;
    ++connections_;
    const absl::Cleanup leave = [this] { --connections_; };
    stream.socket().set_option(Tcp::no_delay(true));
    beast::flat_buffer buffer;
    co_await AwaitTurn();
    if (!certificate_) co_return co_await Converse(stream, buffer);

    stream.expires_after(limits::kPageRequestTime);
    if (!co_await beast::async_detect_ssl(stream, buffer)) {
      co_return co_await Send(stream, Refusal(400, "Use https:// for this port."), {});
    }
    asio::ssl::stream<beast::tcp_stream> secure(std::move(stream), CurrentTls());
    buffer.consume(co_await secure.async_handshake(asio::ssl::stream_base::server, buffer.data()));
    co_await Converse(secure, buffer);
    co_await secure.async_shutdown();
  }

  /// Open connections keep their own reference to the context that they began with.
  asio::ssl::context& CurrentTls() {
    const std::shared_ptr<const Certificate> certificate = certificate_->Get();
    if (*certificate != certificate_in_use_) {
      tls_.emplace(asio::ssl::context::tls_server);
      SSL_CTX_set_min_proto_version(tls_->native_handle(), TLS1_2_VERSION);
      tls_->use_certificate_chain(asio::buffer(certificate->chain));
      tls_->use_private_key(asio::buffer(certificate->key), asio::ssl::context::pem);
      certificate_in_use_ = *certificate;
    }
    return *tls_;
  }

  struct Manner {
    bool is_head = false;
    bool stays_open = false;
  };

  template <typename Stream>
  awaitable<void> Converse(Stream& stream, beast::flat_buffer& buffer) {
    for (Manner manner{.stays_open = true}; manner.stays_open;) {
      Parser parser;
      parser.header_limit(limits::kPageHeaderBytes);
      beast::get_lowest_layer(stream).expires_after(limits::kPageRequestTime);
      const auto [error, size] =
          co_await http::async_read_header(stream, buffer, parser, asio::as_tuple);
      if (error == http::error::header_limit) {
        co_return co_await Send(stream, Refusal(431, "The request is too long."), {});
      }
      if (error) co_return;
      co_await AwaitTurn();
      const auto request = Decode(parser.get());
      HttpResponse response;
      if (request) {
        response = co_await Respond(*request);
      } else {
        response = request.error();
      }
      // A body is never read, and each guess at a token costs a new connection.
      manner = {parser.get().method() == http::verb::head,
                parser.is_done() && parser.keep_alive() && response.status != 401};
      co_await Send(stream, response, manner);
    }
  }

  awaitable<HttpResponse> Respond(const HttpRequest& request) {
    if (std::optional<HttpResponse> ready = handler_->AnswerAtOnce(request)) co_return *ready;
    co_return co_await asio::co_spawn(answering_, Work(request));
  }

  awaitable<HttpResponse> Work(HttpRequest request) { co_return handler_->Answer(request); }

  bool HasRoomFor(const std::string& body) const {
    if (body.size() < kLargeResponseBytes || readers_.contains(&body)) return true;
    size_t in_flight = 0;
    for (const auto& [other, readers] : readers_) {
      if (other->size() >= kLargeResponseBytes) in_flight += other->size();
    }
    return in_flight == 0 || in_flight + body.size() <= limits::kPageBytesInFlight;
  }

  template <typename Stream>
  awaitable<void> Send(Stream& stream, const HttpResponse& wanted, Manner manner) {
    const HttpResponse response =
        HasRoomFor(*wanted.body)
            ? wanted
            : Refusal(503, "Too many large pages are on their way. Try again in a minute.");
    const std::string* const body = response.body.get();
    ++readers_[body];
    const absl::Cleanup leave = [this, body] {
      if (--readers_[body] == 0) readers_.erase(body);
    };
    auto message = Encode(response);
    message.keep_alive(manner.stays_open);
    if (manner.is_head) message.body() = {};
    beast::get_lowest_layer(stream).expires_after(limits::kPageResponseTime);
    co_await http::async_write(stream, message);
  }

  // The contexts own the connections, which use these until they are destroyed. Only the network's
  // thread touches them, apart from the handler.
  std::unique_ptr<HttpHandler> handler_;
  const std::shared_ptr<Reloaded<Certificate>> certificate_;
  Certificate certificate_in_use_;
  std::optional<asio::ssl::context> tls_;
  size_t connections_ = 0;
  /// How many readers each body is being sent to.
  std::map<const std::string*, size_t> readers_;
  Clock::time_point next_turn_;

  asio::io_context network_;
  Tcp::acceptor acceptor_;
  asio::io_context answering_;
  std::vector<std::jthread> threads_;
};

}  // namespace

Expected<std::unique_ptr<HttpServer>> HttpServer::Bind(
    const std::string& address, std::shared_ptr<Reloaded<Certificate>> certificate) {
  const auto parts = boost::urls::parse_authority(address);
  if (!parts || parts->port().empty() || (parts->port_number() == 0 && parts->port() != "0") ||
      parts->has_userinfo()) {
    return Invalid("'{}' is not an address of the form HOST:PORT", address);
  }
  try {
    return std::make_unique<BeastServer>(parts->host_address(), parts->port(),
                                         std::move(certificate));
  } catch (const boost::system::system_error& error) {
    return Failed("cannot serve pages on {}: {}", address, error.code().message());
  }
}

}  // namespace opgrid
