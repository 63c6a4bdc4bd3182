#pragma once

#include <filesystem>
#include <string_view>

#include "shared/base/error.h"
#include "shared/planning/sources.h"

namespace opgrid {

/// "1,3,224,224", "1x3x224x224", "[1, 3, 224, 224]" and the like. "[]" is a scalar.
Expected<v1::Shape> ParseShape(std::string_view text);

/// Adds the options, and the files that they refer to, to `sources`.
Expected<> AddInputOptions(const InputFlags& flags, const std::filesystem::path& scratch,
                           Sources& sources);

}  // namespace opgrid
