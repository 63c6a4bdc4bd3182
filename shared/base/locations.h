#pragma once

#include <filesystem>
#include <string_view>

namespace opgrid {

/// $OPGRID_HOME: runs, results and blobs.
std::filesystem::path HomeFolder();

/// $OPGRID_CACHE: installed toolchains.
std::filesystem::path CacheFolder();

/// A program that ships beside the running one.
std::filesystem::path ProgramPath(std::string_view name);

/// The recipes and adapters that ship with the programs.
std::filesystem::path DataFolder();

}  // namespace opgrid
