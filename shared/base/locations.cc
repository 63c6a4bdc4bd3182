#include "shared/base/locations.h"

#include <cstdlib>
#include <optional>

namespace opgrid {
namespace {

namespace fs = std::filesystem;

std::optional<fs::path> FolderFromEnvironment(const char* variable) {
  const char* value = std::getenv(variable);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return fs::absolute(value);
}

fs::path UserFolder(const char* own_variable, const char* xdg_variable, const char* xdg_default) {
  if (const auto chosen = FolderFromEnvironment(own_variable)) return *chosen;
  if (const auto xdg = FolderFromEnvironment(xdg_variable)) return *xdg / "opgrid";
  return FolderFromEnvironment("HOME").value_or(fs::current_path()) / xdg_default / "opgrid";
}

const fs::path& ProgramFolder() {
  static const fs::path folder = fs::read_symlink("/proc/self/exe").parent_path();
  return folder;
}

}  // namespace

fs::path HomeFolder() { return UserFolder("OPGRID_HOME", "XDG_STATE_HOME", ".local/state"); }

fs::path CacheFolder() { return UserFolder("OPGRID_CACHE", "XDG_CACHE_HOME", ".cache"); }

fs::path ProgramPath(std::string_view name) { return ProgramFolder() / name; }

fs::path DataFolder() { return ProgramFolder().parent_path() / "share" / "opgrid"; }

}  // namespace opgrid
