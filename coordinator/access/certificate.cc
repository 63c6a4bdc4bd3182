#include "coordinator/access/certificate.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <ctime>
#include <memory>

#include "shared/rpc/secrets.h"

namespace opgrid {
namespace {

template <typename T>
std::unique_ptr<T, void (*)(T*)> ParsePem(const std::string& text,
                                          T* (*parse)(BIO*, T**, pem_password_cb*, void*),
                                          void (*release)(T*)) {
  const std::unique_ptr<BIO, int (*)(BIO*)> input(
      BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_free);
  // Without a callback, OpenSSL would ask for a passphrase on the terminal.
  const auto no_passphrase = [](char*, int, int, void*) { return -1; };
  return {parse(input.get(), nullptr, no_passphrase, nullptr), release};
}

std::chrono::sys_seconds ToTime(const ASN1_TIME* time) {
  std::tm parts{};
  ASN1_TIME_to_tm(time, &parts);
  return std::chrono::sys_seconds(std::chrono::seconds(timegm(&parts)));
}

}  // namespace

Expected<Certificate> Certificate::Read(const std::filesystem::path& chain_file,
                                        const std::filesystem::path& key_file) {
  Certificate pair{.chain = TRY(ReadSecretFile(chain_file)), .key = TRY(ReadSecretFile(key_file))};
  const auto leaf = ParsePem(pair.chain, PEM_read_bio_X509, X509_free);
  const auto key = ParsePem(pair.key, PEM_read_bio_PrivateKey, EVP_PKEY_free);
  const bool belong_together = leaf && key && X509_check_private_key(leaf.get(), key.get()) == 1;
  // The thread may be gRPC's, which would take these errors for its own.
  ERR_clear_error();
  if (!leaf) return Invalid("{} holds no certificate in PEM format", chain_file.native());
  if (!key) return Invalid("{} holds no unencrypted private key in PEM format", key_file.native());
  if (!belong_together) {
    return Invalid("{} is not the key of {}", key_file.native(), chain_file.native());
  }
  const auto now = std::chrono::system_clock::now();
  pair.expires = ToTime(X509_get0_notAfter(leaf.get()));
  if (pair.expires < now) return Invalid("the certificate in {} has expired", chain_file.native());
  if (const auto begins = ToTime(X509_get0_notBefore(leaf.get())); begins > now) {
    return Invalid(
        "the certificate in {} is not valid yet, until {:%F %T} UTC; is the clock right?",
        chain_file.native(), begins);
  }
  return pair;
}

bool Certificate::IsFor(std::string_view host) const {
  const auto leaf = ParsePem(chain, PEM_read_bio_X509, X509_free);
  // OpenSSL takes an empty name for a C string, and a leading dot for a wildcard.
  return leaf && !host.empty() && !host.starts_with('.') &&
         X509_check_host(leaf.get(), host.data(), host.size(), 0, nullptr) == 1;
}

}  // namespace opgrid
