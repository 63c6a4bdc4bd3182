#pragma once

#include <filesystem>

#include "shared/base/error.h"

namespace opgrid {

/// Clears the request for an executable stack in every shared library under the folder. From 2.41
/// on, glibc refuses to load such a library. The request comes from assembly files that lack a
/// note, and not from a need.
Expected<> ClearExecutableStacks(const std::filesystem::path& folder);

}  // namespace opgrid
