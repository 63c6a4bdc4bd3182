#pragma once

#include <openssl/types.h>

namespace opgrid {

/// Makes a TLS client trust $SSL_CERT_FILE, or else the machine's CAs. Returns 1 on success, as
/// OpenSSL does.
int LoadSystemAuthorities(SSL_CTX* context);

}  // namespace opgrid
