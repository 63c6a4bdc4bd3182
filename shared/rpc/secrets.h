#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "shared/base/error.h"

// No error from here repeats any part of a secret.
namespace opgrid {

/// A small text file, as UTF-8 without a byte order mark.
Expected<std::string> ReadSecretFile(const std::filesystem::path& file);

/// Without spaces around it. Empty if it is not set.
std::string ReadVariable(const char* name);

struct NumberedLine {
  size_t number = 0;
  std::string_view text;
};

/// The lines that are left when comments and the spaces around each are gone.
std::vector<NumberedLine> SignificantLines(std::string_view text);

Expected<> CheckToken(std::string_view token);

}  // namespace opgrid
