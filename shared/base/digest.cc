#include "shared/base/digest.h"

#include <boost/algorithm/hex.hpp>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "shared/base/files.h"

namespace opgrid {
namespace {

constexpr std::string_view kHexDigits = "0123456789abcdef";

}  // namespace

Hasher::Hasher() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  // Otherwise OpenSSL looks it up for every hash, and threads race to fill its cache.
  static const EVP_MD* const sha256 = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  EVP_DigestInit_ex(context_.get(), sha256, nullptr);
}

Hasher& Hasher::Add(std::string_view bytes) {
  EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size());
  return *this;
}

Hasher& Hasher::AddField(std::string_view bytes) {
  return Add(std::to_string(bytes.size())).Add(":").Add(bytes);
}

std::string Hasher::Finish() {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr);
  std::string hex;
  boost::algorithm::hex_lower(digest, std::back_inserter(hex));
  return hex;
}

std::string DigestOf(std::string_view bytes) { return Hasher().Add(bytes).Finish(); }

Expected<std::string> DigestOfFile(const std::filesystem::path& file) {
  Hasher hasher;
  TRY(ReadChunks(file, [&](std::string_view chunk) -> Expected<> {
    hasher.Add(chunk);
    return {};
  }));
  return hasher.Finish();
}

bool IsDigest(std::string_view text) {
  return text.size() == size_t{2} * SHA256_DIGEST_LENGTH &&
         text.find_first_not_of(kHexDigits) == std::string_view::npos;
}

std::string RandomHex(size_t digits) {
  std::string bytes((digits + 1) / 2, '\0');
  if (getentropy(bytes.data(), bytes.size()) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot get random bytes");
  std::string hex = boost::algorithm::hex_lower(bytes);
  hex.resize(digits);
  return hex;
}

}  // namespace opgrid
