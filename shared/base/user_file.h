#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "shared/base/error.h"

namespace opgrid {

/// A file or pipe that a user named, so every error is kInvalid. `kind` is such as "a recipe".
Expected<std::string> ReadUserFile(const std::filesystem::path& file, std::string_view kind,
                                   uint64_t most_bytes);

/// The same in UTF-8, without a byte order mark. Such a mark may say that the file is UTF-16.
Expected<std::string> ReadUserText(const std::filesystem::path& file, std::string_view kind,
                                   uint64_t most_bytes);

/// Refuses a model's name for a report: in `--json a.onnx`, the report's own name was forgotten.
Expected<> CheckIsNoModelName(const std::filesystem::path& report);

}  // namespace opgrid
