#include "coordinator/trust/system_authorities.h"

#include <openssl/ssl.h>

#include <cstdlib>
#include <initializer_list>

namespace opgrid {

// The OpenSSL that opgrid ships looks only where it was built.
int LoadSystemAuthorities(SSL_CTX* context) {
  const char* const chosen = std::getenv("SSL_CERT_FILE");
  for (const char* file : {chosen, "/etc/ssl/certs/ca-certificates.crt",
                           "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem"}) {
    if (file != nullptr && SSL_CTX_load_verify_file(context, file) == 1) return 1;
  }
  return SSL_CTX_set_default_verify_paths(context);
}

}  // namespace opgrid
