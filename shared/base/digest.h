#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "shared/base/error.h"

struct evp_md_ctx_st;

namespace opgrid {

/// SHA-256. A digest is always 64 lower-case hex digits.
class Hasher {
 public:
  Hasher();

  Hasher& Add(std::string_view bytes);
  /// Adds the length too, so that no two lists of fields hash alike.
  Hasher& AddField(std::string_view bytes);
  std::string Finish();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

std::string DigestOf(std::string_view bytes);
Expected<std::string> DigestOfFile(const std::filesystem::path& file);
bool IsDigest(std::string_view text);

/// Hex digits that nobody can guess.
std::string RandomHex(size_t digits);

}  // namespace opgrid
