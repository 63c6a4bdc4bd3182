#include "cli/repro/driver.h"

#include <absl/strings/str_replace.h>
#include <re2/re2.h>

#include <array>
#include <ranges>

#include "shared/base/files.h"
#include "shared/base/locations.h"

namespace opgrid {
namespace {

namespace fs = std::filesystem;

/// A larger file is the vendor's tool itself.
constexpr uintmax_t kLargestScriptBytes = 1 << 20;

class DriverFiles {
 public:
  explicit DriverFiles(const fs::path& recipe_folder) : roots_{recipe_folder, AdapterFolder()} {}

  /// Returns its path in driver/. Empty for anything but a script of the recipe's or of ours.
  Expected<fs::path> Add(const fs::path& file) {
    std::error_code error;
    if (!fs::is_regular_file(file, error) || fs::file_size(file, error) > kLargestScriptBytes)
      return {};
    for (const fs::path& root : roots_ | std::views::reverse) {
      fs::path inner = file.lexically_normal().lexically_relative(root.lexically_normal());
      if (!StaysInside(inner)) continue;
      if (files_.emplace(inner, file).second && file.extension() == ".py") TRY(AddImports(file));
      return inner;
    }
    return {};
  }

  Expected<> AddModule(const std::string& name, const fs::path& beside) {
    for (const fs::path& folder : {beside, AdapterFolder()}) {
      TRY(Add(folder / (name + ".py")));
      std::error_code error;
      if (!fs::exists(folder / name / "__init__.py", error)) continue;
      for (const auto& entry : fs::recursive_directory_iterator(folder / name, error)) {
        if (entry.path().extension() == ".py") TRY(Add(entry.path()));
      }
    }
    return {};
  }

  std::map<fs::path, fs::path> Finish() && { return std::move(files_); }

 private:
  Expected<> AddImports(const fs::path& file) {
    static const RE2 import(R"((?m)^\s*(?:from|import)\s+(\w+))");
    const std::string source = TRY(ReadFile(file));
    std::string_view rest = source;
    for (std::string name; RE2::FindAndConsume(&rest, import, &name);) {
      TRY(AddModule(name, file.parent_path()));
    }
    return {};
  }

  std::array<fs::path, 2> roots_;
  std::map<fs::path, fs::path> files_;
};

}  // namespace

Expected<Driver> FindDriver(const Toolchain& toolchain) {
  static const RE2 python(R"(python[\d.]*)");
  static const RE2 secret("(?i)key|token|secret|passw|licen[cs]e|credential|auth|proxy");
  const Recipe& recipe = toolchain.recipe();
  const fs::path here = recipe.Host().file.parent_path();
  DriverFiles files(here);
  const auto portable = [&](const std::string& written, bool is_program) -> Expected<std::string> {
    const std::string text = absl::StrReplaceAll(written, {{"{target}", toolchain.id().target}});
    fs::path local = absl::StrReplaceAll(
        text, {{"{here}", here.native()}, {"{adapters}", AdapterFolder().native()}});
    if (is_program && RE2::FullMatch(local.filename().native(), python)) return "{python}";
    if (is_program && text.contains('/') && !text.starts_with("{prefix}")) local = here / local;
    const fs::path copy = local.is_absolute() ? TRY(files.Add(local)) : fs::path();
    return copy.empty() ? local.native() : "{driver}/" + copy.native();
  };

  Driver driver;
  driver.environment["ORT_DISABLE_TELEMETRY"] = "1";
  for (const std::string& argument : toolchain.HasAdapter() ? recipe.adapter : recipe.command) {
    driver.command.push_back(TRY(portable(argument, driver.command.empty())));
  }
  for (const auto& [name, value] : recipe.environment) {
    if (RE2::PartialMatch(name, secret)) {
      driver.withheld.push_back(name);
    } else {
      driver.environment[name] = TRY(portable(value, false));
    }
  }
  // The comparison reads values as an adapter does, whatever language this one is in.
  if (toolchain.HasAdapter()) TRY(files.AddModule("opgrid_adapter", AdapterFolder()));
  driver.files = std::move(files).Finish();
  if (!toolchain.HasAdapter()) return driver;
  driver.files["repro_compare.py"] = DataFolder() / "repro/repro_compare.py";
  for (const auto& [inner, file] : driver.files) {
    const fs::path script = file.parent_path() / "short" / file.filename();
    if (std::error_code error; fs::is_regular_file(script, error)) driver.short_script = script;
  }
  return driver;
}

}  // namespace opgrid
