#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "shared/base/error.h"

namespace opgrid {

/// Read-only bytes that are cheap to copy.
struct Bytes {
  std::string_view view;
  /// Null when the bytes are borrowed.
  std::shared_ptr<const void> owner;

  static Bytes Own(std::string bytes);
};

/// Part of a file. A long part is mapped, and takes memory only once it is read.
Expected<Bytes> ReadPart(const std::filesystem::path& file, uint64_t offset, uint64_t length);
Expected<Bytes> ReadWhole(const std::filesystem::path& file);

}  // namespace opgrid
