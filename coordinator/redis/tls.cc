#include "coordinator/redis/tls.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <cerrno>
#include <system_error>

#include "coordinator/trust/system_authorities.h"

namespace opgrid {
namespace {

std::string TakeTlsError() {
  const int cause = errno;
  const auto code = ERR_peek_error();
  const char* const reason = ERR_reason_error_string(code);
  ERR_clear_error();
  if (reason != nullptr) return reason;
  if (cause == EAGAIN) return "no answer in time";
  return cause == 0 ? "the connection was closed" : std::generic_category().message(cause);
}

Expected<> LoadTlsFiles(SSL_CTX* context, const TlsFiles& files) {
  const auto check = [](int outcome, const std::filesystem::path& file) -> Expected<> {
    if (outcome == 1) return {};
    return Invalid("cannot use {}: {}", file.native(), TakeTlsError());
  };
  TRY(check(files.ca.empty() ? LoadSystemAuthorities(context)
                             : SSL_CTX_load_verify_file(context, files.ca.c_str()),
            files.ca));
  if (files.certificate.empty()) return {};
  // Without a callback, OpenSSL would ask for a passphrase on the terminal.
  SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void*) { return -1; });
  TRY(check(SSL_CTX_use_certificate_chain_file(context, files.certificate.c_str()),
            files.certificate));
  return check(SSL_CTX_use_PrivateKey_file(context, files.key.c_str(), SSL_FILETYPE_PEM),
               files.key);
}

}  // namespace

TlsStream::TlsStream(ssl_st* session) : session_(session, SSL_free) {}

Expected<TlsStream> TlsStream::Start(int socket, const std::string& host, const TlsFiles& files) {
  const std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)> context(SSL_CTX_new(TLS_client_method()),
                                                             SSL_CTX_free);
  TRY(LoadTlsFiles(context.get(), files));
  TlsStream stream(SSL_new(context.get()));
  SSL* const session = stream.session_.get();
  SSL_set_verify(session, SSL_VERIFY_PEER, nullptr);
  if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), host.c_str()) != 1) {
    X509_VERIFY_PARAM_set1_host(SSL_get0_param(session), host.c_str(), host.size());
    std::string name = host;
    SSL_ctrl(session, SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name, name.data());
  }
  SSL_set_fd(session, socket);
  ERR_clear_error();
  errno = 0;
  if (SSL_connect(session) == 1) return stream;
  const std::string cause = TakeTlsError();
  const auto distrust = SSL_get_verify_result(session);
  if (distrust == X509_V_OK) return Unavailable("the TLS handshake failed: {}", cause);
  return Unavailable("its certificate is not trusted: {}; check the host's name and --redis-ca",
                     X509_verify_cert_error_string(distrust));
}

Expected<> TlsStream::Write(std::string_view bytes) {
  size_t written = 0;
  errno = 0;
  if (SSL_write_ex(session_.get(), bytes.data(), bytes.size(), &written) == 1) return {};
  return Unavailable("{}", TakeTlsError());
}

Expected<size_t> TlsStream::Read(std::span<char> buffer) {
  size_t size = 0;
  do {
    errno = 0;
    if (SSL_read_ex(session_.get(), buffer.data(), buffer.size(), &size) == 1) return size;
  } while (errno == EINTR);
  return Unavailable("{}", TakeTlsError());
}

}  // namespace opgrid
