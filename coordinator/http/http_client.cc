#include "coordinator/http/http_client.h"

#include <boost/asio.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/beast/core.hpp>
#include <boost/beast/http.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/url.hpp>

#include "coordinator/trust/system_authorities.h"

namespace opgrid {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace http = beast::http;
using Post = http::request<http::string_body>;

constexpr std::chrono::seconds kPostTime{10};

template <typename Stream>
asio::awaitable<unsigned> Exchange(Stream& stream, const Post& request) {
  co_await http::async_write(stream, request);
  beast::flat_buffer buffer;
  http::response_parser<http::string_body> parser;
  co_await http::async_read_header(stream, buffer, parser);
  co_return parser.get().result_int();
}

/// Returns the status.
asio::awaitable<unsigned> Deliver(boost::urls::url url, Post request) {
  const auto executor = co_await asio::this_coro::executor;
  const bool uses_tls = url.scheme_id() == boost::urls::scheme::https;
  const std::string host = url.host_address();
  std::string port = url.port();
  if (port.empty()) port = uses_tls ? "443" : "80";
  asio::ip::tcp::resolver resolver(executor);
  beast::tcp_stream stream(executor);
  co_await stream.async_connect(co_await resolver.async_resolve(host, port));
  if (!uses_tls) co_return co_await Exchange(stream, request);

  asio::ssl::context tls(asio::ssl::context::tls_client);
  LoadSystemAuthorities(tls.native_handle());
  asio::ssl::stream<beast::tcp_stream> secure(std::move(stream), tls);
  secure.set_verify_mode(asio::ssl::verify_peer);
  secure.set_verify_callback(asio::ssl::host_name_verification(host));
  SSL_set_tlsext_host_name(secure.native_handle(), host.c_str());
  co_await secure.async_handshake(asio::ssl::stream_base::client);
  co_return co_await Exchange(secure, request);
}

}  // namespace

Expected<> CheckHttpUrl(const std::string& url) {
  using enum boost::urls::scheme;
  const auto parsed = boost::urls::parse_uri(url);
  if (!parsed || (parsed->scheme_id() != https && parsed->scheme_id() != http) ||
      parsed->encoded_host().empty()) {
    return Invalid("expected one address that begins with https:// or http://, without quotes");
  }
  if (parsed->has_userinfo()) return Invalid("the address must not hold a user or a password");
  return {};
}

Expected<> PostJson(const std::string& url, const std::string& json, const std::stop_token& stop) {
  TRY(CheckHttpUrl(url));
  boost::urls::url parsed(url);
  parsed.set_path_absolute(true);
  Post request(http::verb::post, parsed.encoded_target(), 11, json);
  request.set(http::field::host, parsed.encoded_host_and_port());
  request.set(http::field::content_type, "application/json");
  request.set(http::field::user_agent, "opgrid");
  request.keep_alive(false);
  request.prepare_payload();

  asio::io_context context;
  auto status = asio::co_spawn(context, Deliver(parsed, request), asio::use_future);
  const std::stop_callback on_stop(stop, [&context] { context.stop(); });
  context.run_for(kPostTime);
  if (status.wait_for(std::chrono::seconds(0)) != std::future_status::ready) {
    return Unavailable("{} did not answer in time", parsed.host());
  }
  try {
    const unsigned code = status.get();
    if (code / 100 == 2) return {};
    return Failed("{} answered with the status {}", parsed.host(), code);
  } catch (const boost::system::system_error& error) {
    return Unavailable("cannot reach {}: {}", parsed.host(), error.code().message());
  }
}

}  // namespace opgrid
