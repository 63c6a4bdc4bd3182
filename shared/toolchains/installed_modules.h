#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "shared/base/error.h"

namespace opgrid {

// People patch a vendor's Python package in place, and the package's own record does not show that.
// So an install records the size and time of each module and library.

/// An install writes this last, so that one that was killed is started again.
inline constexpr std::string_view kInstallMarker = ".opgrid-complete";

std::vector<std::filesystem::path> PythonPackageFolders(const std::filesystem::path& prefix);

/// False for an environment that version 0.1.0 installed.
bool HasModuleRecord(const std::filesystem::path& prefix);

/// Those in `edited` are left out, and so stay edited.
Expected<> RecordModules(const std::filesystem::path& prefix, const std::set<std::string>& edited);

/// Those that were changed, added or removed since the install, by their paths from `prefix`.
std::set<std::string> ListEditedModules(const std::filesystem::path& prefix);

}  // namespace opgrid
