#include "shared/toolchains/installed_modules.h"

#include <absl/strings/str_split.h>
#include <sys/stat.h>

#include <format>
#include <map>

#include "shared/base/files.h"

namespace opgrid {
namespace {

constexpr std::string_view kModuleRecord = ".opgrid-modules";

std::map<std::string, struct stat> ListModules(const std::filesystem::path& prefix) {
  std::map<std::string, struct stat> modules;
  std::error_code error;
  for (const std::filesystem::path& folder : PythonPackageFolders(prefix)) {
    // conda links python3.1 to python3.10.
    if (is_symlink(folder.parent_path(), error)) continue;
    for (std::filesystem::recursive_directory_iterator entry(folder, error), end; entry != end;
         entry.increment(error)) {
      const std::string& path = entry->path().native();
      // These hold most of the files, and no code that runs.
      if (path.ends_with("/__pycache__") || path.ends_with("/include") || path.ends_with("/test") ||
          path.ends_with("/tests")) {
        entry.disable_recursion_pending();
      }
      if (path.ends_with(".py") || path.ends_with(".so") || path.contains(".so.")) {
        stat(path.c_str(), &modules[path.substr(prefix.native().size() + 1)]);
      }
    }
  }
  return modules;
}

/// An archive of the environment may keep only whole seconds. The time of the last change of status
/// would not do, since installers link one file into many environments.
std::string DescribeModule(const struct stat& status) {
  return std::format("{} {}", status.st_size, status.st_mtim.tv_sec);
}

}  // namespace

std::vector<std::filesystem::path> PythonPackageFolders(const std::filesystem::path& prefix) {
  std::vector<std::filesystem::path> folders;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(prefix / "lib", error)) {
    if (!entry.path().filename().native().starts_with("python")) continue;
    folders.insert(folders.end(), {entry.path() / "site-packages", entry.path() / "dist-packages"});
  }
  return folders;
}

bool HasModuleRecord(const std::filesystem::path& prefix) {
  std::error_code error;
  return exists(prefix / kModuleRecord, error);
}

Expected<> RecordModules(const std::filesystem::path& prefix, const std::set<std::string>& edited) {
  std::string record;
  for (const auto& [module, status] : ListModules(prefix)) {
    if (!edited.contains(module)) record += std::format("{}\t{}\n", module, DescribeModule(status));
  }
  return ReplaceFile(prefix / kModuleRecord, record);
}

std::set<std::string> ListEditedModules(const std::filesystem::path& prefix) {
  std::set<std::string> edited;
  std::map<std::string, struct stat> modules = ListModules(prefix);
  if (const Expected<std::string> record = ReadFile(prefix / kModuleRecord)) {
    for (const std::string_view line : absl::StrSplit(*record, '\n', absl::SkipEmpty())) {
      const std::pair<std::string, std::string> entry = absl::StrSplit(line, '\t');
      const auto now = modules.extract(entry.first);
      if (!now || DescribeModule(now.mapped()) != entry.second) edited.insert(entry.first);
    }
  } else {
    struct stat marker{};
    stat((prefix / kInstallMarker).c_str(), &marker);
    std::erase_if(modules, [&](const auto& each) {
      return each.second.st_mtim.tv_sec <= marker.st_mtim.tv_sec;
    });
  }
  for (const auto& [module, status] : modules) edited.insert(module);
  return edited;
}

}  // namespace opgrid
