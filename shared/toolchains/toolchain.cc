#include "shared/toolchains/toolchain.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstdlib>
#include <ranges>

#include "shared/base/locations.h"
#include "shared/base/text.h"
#include "shared/results/precision.h"
#include "shared/toolchains/docker.h"
#include "shared/toolchains/installer.h"

namespace opgrid {
namespace {

Expected<> CheckTarget(const Recipe& recipe, std::string_view target) {
  if (const std::string chip = absl::AsciiStrToLower(target);
      recipe.board && recipe.board->not_for.contains(chip)) {
    return Invalid("it cannot serve {}: {}", target, recipe.board->not_for.at(chip));
  }
  if (!recipe.any_target && recipe.targets.empty()) {
    if (target.empty()) return {};
    return Invalid("it takes no target");
  }
  const std::string choices = recipe.any_target ? "" : "; its targets are " + Join(recipe.targets);
  if (target.empty()) return Invalid("add a target after a colon{}", choices);
  if (recipe.any_target ? IsIdPart(target) : std::ranges::contains(recipe.targets, target)) {
    return {};
  }
  return Invalid("it has no target '{}'{}", target, choices);
}

Expected<> CheckVariant(const Recipe& recipe, std::string_view variant) {
  if (variant.empty() || recipe.variants.contains(std::string(variant))) return {};
  if (recipe.variants.empty()) return Invalid("it has no variants");
  return Invalid("it has no variant '{}'; its variants are {}", variant,
                 Join(std::views::keys(recipe.variants)));
}

}  // namespace

Expected<Toolchain> Toolchain::Choose(Recipe recipe, std::string_view chip,
                                      std::string_view variant) {
  const std::string target = recipe.TargetFor(chip);
  const std::string plain_id = ToolchainId{recipe.name, recipe.version}.Text();
  TRY(WithContext(plain_id, CheckTarget(recipe, target)));
  TRY(WithContext(plain_id, CheckVariant(recipe, variant)));
  ToolchainId id{recipe.name, recipe.version, target, std::string(variant)};
  return Toolchain(std::move(id), std::move(recipe));
}

Command Toolchain::MakeCommand() const {
  return CommandFor(HasAdapter() ? recipe_.adapter : recipe_.command);
}

Command Toolchain::MakeInstallCheck(const Recipe& recipe) {
  return Toolchain({recipe.name, recipe.version}, recipe).CommandFor(recipe.install->check);
}

Command Toolchain::CommandFor(const std::vector<std::string>& words) const {
  const std::string here = recipe_.Host().file.parent_path();
  const std::string adapters = AdapterFolder();
  const std::filesystem::path cache = image_.empty() ? CacheFolder() : kImageCache;
  const std::string prefix = recipe_.install ? InstallFolder(recipe_, cache) : "";
  const auto fill = [&](std::string_view text) {
    return absl::StrReplaceAll(text, {{"{here}", here},
                                      {"{adapters}", adapters},
                                      {"{prefix}", prefix},
                                      {"{target}", id_.target}});
  };

  Command command{.memory_limit = recipe_.memory};
  if (words.empty()) return command;
  command.arguments.append_range(std::views::transform(words, fill));
  // It runs in a scratch folder, where "./tool" would mean nothing.
  if (std::string& program = command.arguments.front(); program.contains('/')) {
    program = (recipe_.Host().file.parent_path() / program).lexically_normal();
  }

  const char* own_python_path = std::getenv("PYTHONPATH");
  if (!image_.empty()) {
    // An image has its own PATH.
    if (HasAdapter()) command.environment["PYTHONPATH"] = adapters;
  } else if (recipe_.install) {
    // The user's own Python packages must not shadow the pinned ones.
    command.environment = {{"PATH", std::format("{}/bin:{}", prefix, OwnSearchPath())},
                           {"PYTHONNOUSERSITE", "1"},
                           // Cases run side by side, and a pool of threads slows NumPy's import.
                           {"OPENBLAS_NUM_THREADS", "1"},
                           {"PYTHONHOME", ""},
                           {"PYTHONPATH", adapters}};
  } else if (HasAdapter()) {
    command.environment["PYTHONPATH"] =
        own_python_path == nullptr ? adapters : std::format("{}:{}", adapters, own_python_path);
  }
  // Many tools hold an ONNX Runtime, which reports usage unless this is set before it loads.
  command.environment["ORT_DISABLE_TELEMETRY"] = "1";
  for (const auto& [name, value] : recipe_.environment) command.environment[name] = fill(value);
  return command;
}

std::vector<std::filesystem::path> Toolchain::Watched() const {
  const std::filesystem::path here = recipe_.Host().file.parent_path();
  std::vector<std::filesystem::path> paths;
  paths.reserve(recipe_.watch.size());
  for (const std::string& path : recipe_.watch) {
    paths.push_back(here / absl::StrReplaceAll(path, {{"{here}", here.native()}}));
  }
  if (!RunsOnBoard()) return paths;
  for (const std::string& path : recipe_.board->send) {
    if (path.starts_with('/')) paths.emplace_back(path);
  }
  return paths;
}

v1::Abilities Toolchain::Abilities() const {
  v1::Abilities abilities = recipe_.abilities;
  abilities.set_precision(
      ChosenVariant().precision.value_or(recipe_.base.precision.value_or(v1::PRECISION_FLOAT32)));
  // A board that a pack took down could not tell which case to blame.
  if (recipe_.board) abilities.clear_pack_size();
  if (const auto& compiler = recipe_.compiler) {
    abilities.set_compiler(
        ToolchainId{compiler->name, compiler->version, id_.target, id_.variant}.Text());
  }
  abilities.set_makes_bundles(recipe_.bundle.has_value());
  for (const auto& [name, tunable] : recipe_.tunables) {
    if (tunable.type == v1::ToolOption::kTensors) {
      if (abilities.precision() == v1::PRECISION_INT8) abilities.set_widening_option(name);
    } else if (!tunable.is_for_precision) {
      abilities.mutable_options_to_try()->Add(tunable.values.begin(), tunable.values.end());
    } else if (IsQuantised(abilities.precision())) {
      abilities.mutable_options_for_precision()->Add(tunable.values.begin(), tunable.values.end());
    }
  }
  return abilities;
}

std::string Toolchain::OptionsJson() const {
  auto options = nlohmann::json::parse(recipe_.base.options_json);
  options.update(nlohmann::json::parse(ChosenVariant().options_json));
  return options.dump();
}

const Variant& Toolchain::ChosenVariant() const {
  return id_.variant.empty() ? recipe_.base : recipe_.variants.at(id_.variant);
}

}  // namespace opgrid
