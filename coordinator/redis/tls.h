#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "shared/base/error.h"

struct ssl_st;  // NOLINT(readability-identifier-naming): OpenSSL names it.

namespace opgrid {

struct TlsFiles {
  /// Empty trusts the system's CAs.
  std::filesystem::path ca;
  /// For a server that asks its clients for a certificate.
  std::filesystem::path certificate;
  std::filesystem::path key;
};

/// The client's side of TLS, over a blocking socket that someone else owns. conda-forge's hiredis
/// comes without TLS.
class TlsStream {
 public:
  /// Reads the files anew, so they can be replaced at any time. The server's certificate must have
  /// been issued for `host`.
  static Expected<TlsStream> Start(int socket, const std::string& host, const TlsFiles& files);

  Expected<> Write(std::string_view bytes);
  /// Waits for at least one byte.
  Expected<size_t> Read(std::span<char> buffer);

 private:
  explicit TlsStream(ssl_st* session);

  std::unique_ptr<ssl_st, void (*)(ssl_st*)> session_;
};

}  // namespace opgrid
