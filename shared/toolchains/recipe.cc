#include "shared/toolchains/recipe.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <re2/re2.h>

#include <algorithm>

#include "shared/base/digest.h"
#include "shared/base/files.h"
#include "shared/base/locations.h"
#include "shared/base/text.h"
#include "shared/base/units.h"
#include "shared/base/user_file.h"
#include "shared/results/verdict.h"
#include "shared/toolchain_id/toolchain_id.h"
#include "shared/toolchains/yaml_reader.h"

namespace opgrid {
namespace {

constexpr uint64_t kLargestRecipe = 1 << 20;

Expected<std::string> ReadIdPart(const YamlValue& value) {
  std::string text = TRY(value.Text());
  if (IsIdPart(text)) return text;
  return value.Mistake(
      std::format("'{}' may hold only letters, digits, '.', '_' and '-', 64 at most", text));
}

template <typename Enum>
auto ReadWord(std::string_view choices) {
  return [choices](const YamlValue& value) -> Expected<Enum> {
    const std::string word = TRY(value.Text());
    if (const auto parsed = FromWord<Enum>(word)) return *parsed;
    return value.Mistake(std::format("'{}' is not one of {}", word, choices));
  };
}

Expected<std::shared_ptr<const RE2>> ReadPattern(const YamlValue& value) {
  auto pattern = std::make_shared<const RE2>(TRY(value.Text()), RE2::Quiet);
  if (!pattern->ok()) return value.Mistake("not an RE2 pattern: " + pattern->error());
  return pattern;
}

Expected<std::vector<Rule>> ReadRules(const YamlValue& list) {
  constexpr std::string_view kVerdicts =
      "pass, fallback, unsupported, mismatch, crash, timeout, inconclusive, error";
  std::vector<Rule> rules;
  for (const YamlValue& item : TRY(list.Items())) {
    Rule& rule = rules.emplace_back();
    TRY(item.ReadEntries({
        {"match", Into(rule.match, ReadPattern)},
        {"verdict", Into(rule.verdict, ReadWord<v1::Verdict>(kVerdicts))},
        {"refused_for", Into(rule.refused_for, ReadWord<v1::RefusedFor>("version, context"))},
    }));
    if (!rule.match || rule.verdict == v1::VERDICT_UNSPECIFIED) {
      return item.Mistake("a rule needs both 'match' and 'verdict'");
    }
  }
  return rules;
}

Expected<Packages> ReadPackages(const YamlValue& value) {
  Packages packages;
  TRY(value.ReadEntries({
      {"conda", Into(packages.conda, &YamlValue::Texts)},
      {"pip", Into(packages.pip, &YamlValue::Texts)},
      {"pip_no_deps", Into(packages.pip_no_deps, &YamlValue::Texts)},
      {"remove", Into(packages.remove, &YamlValue::Texts)},
      {"check", Into(packages.check, &YamlValue::Texts)},
  }));
  if (packages.conda.empty()) return value.Mistake("'conda' must list a package, such as python");
  if (!std::ranges::all_of(packages.remove, StaysInside)) {
    return value.Mistake("'remove' takes only paths inside the environment, such as lib/libc.so");
  }
  return packages;
}

Expected<std::map<std::string, std::string>> ReadTextsByName(const YamlValue& map) {
  std::map<std::string, std::string> texts;
  for (const auto& [name, value] : TRY(map.Entries())) texts[name] = TRY(value.Text());
  return texts;
}

Expected<std::string> ReadOptions(const YamlValue& value) {
  return TRY(value.Entries()).empty() ? "{}" : value.Json();
}

std::map<std::string_view, YamlValue::Reader> VariantReaders(Variant& variant) {
  return {
      {"precision",
       Into(variant.precision, ReadWord<v1::Precision>("float32, float16, bfloat16, int8, int16"))},
      {"options", Into(variant.options_json, ReadOptions)},
  };
}

Expected<std::map<std::string, Variant>> ReadVariants(const YamlValue& map) {
  std::map<std::string, Variant> variants;
  for (const auto& [name, value] : TRY(map.Entries())) {
    TRY(value.ReadEntries(VariantReaders(variants[name])));
  }
  return variants;
}

Expected<> ReadTargets(const YamlValue& value, Recipe& recipe) {
  recipe.any_target = !value.IsList() && value.Text() == "any";
  if (!recipe.any_target) recipe.targets = TRY(value.Texts());
  return {};
}

Expected<std::map<std::string, std::string>> ReadChips(const YamlValue& map) {
  std::map<std::string, std::string> chips;
  for (const auto& [name, value] : TRY(map.Entries())) {
    chips[absl::AsciiStrToLower(name)] = TRY(ReadIdPart(value));
  }
  return chips;
}

Expected<> ReadPacking(const YamlValue& value, v1::Abilities& abilities) {
  constexpr uint32_t kLargestPackSize = 256;
  uint32_t size = 0;
  std::vector<std::string> never;
  TRY(value.ReadEntries(
      {{"size", Into(size, &YamlValue::Number)}, {"never", Into(never, &YamlValue::Texts)}}));
  if (size < 2 || size > kLargestPackSize) {
    return value.Mistake(std::format("'size' must be from 2 to {}", kLargestPackSize));
  }
  abilities.set_pack_size(size);
  abilities.mutable_never_packed()->Assign(never.begin(), never.end());
  return {};
}

Expected<std::vector<std::string>> ReadSent(const YamlValue& list, const Recipe& recipe) {
  std::vector<std::string> paths;
  for (const YamlValue& item : TRY(list.Items())) {
    const std::string& path = paths.emplace_back(
        absl::StrReplaceAll(TRY(item.Text()), {{"{here}", recipe.file.parent_path().native()},
                                               {"{adapters}", AdapterFolder().native()}}));
    std::error_code error;
    if (path.starts_with('/') && !std::filesystem::exists(path, error)) {
      return item.Mistake(std::format("{} does not exist", path));
    }
    if (!path.starts_with('/') && !StaysInside(path)) {
      return item.Mistake(std::format("'{}' leaves the case's folder; begin with {{here}}", path));
    }
  }
  return paths;
}

Expected<> ReadBoardStep(const YamlValue& value, Recipe& recipe) {
  BoardStep step{.send = {std::string(kSendModel), std::string(kSendInputs)}};
  TRY(value.ReadEntries({
      {"send", Into(step.send, [&](const YamlValue& list) { return ReadSent(list, recipe); })},
      {"run", Into(step.run, &YamlValue::Text)},
      {"versions", Into(step.versions, &YamlValue::Text)},
      {"timeout", Into(step.timeout, [](const auto& text) { return text.As(ParseDuration); })},
      {"rules", Into(step.rules, ReadRules)},
      {"not_for", Into(step.not_for, ReadTextsByName)},
  }));
  if (absl::StripAsciiWhitespace(step.run).empty()) return value.Mistake("'run' is missing");
  if (absl::StripAsciiWhitespace(step.versions).empty()) {
    return value.Mistake("'versions' is missing: a command that prints the runtime's version");
  }
  // A device's shell knows nothing of them, and would pass them on as they are.
  static const RE2 placeholder(R"((?:^|[^$])(\{(?:model|inputs|here|adapters|prefix|target)\}))");
  if (std::string name; RE2::PartialMatch(step.run + "\n" + step.versions, placeholder, &name)) {
    return value.Mistake(name + " is not filled in on a board; name a file as 'send' leaves it");
  }
  recipe.board = std::move(step);
  return {};
}

Expected<> ReadBundleScript(const YamlValue& value, Recipe& recipe) {
  std::string script;
  std::vector<std::string> modules;
  std::string suffix;
  std::map<std::string, std::string> suffix_for;
  TRY(value.ReadEntries({{"script", Into(script, &YamlValue::Text)},
                         {"modules", Into(modules, &YamlValue::Texts)},
                         {"suffix", Into(suffix, &YamlValue::Text)},
                         {"suffix_for", Into(suffix_for, ReadTextsByName)}}));
  const auto is_suffix = [](const std::string& text) {
    return text.starts_with('.') && IsIdPart(text.substr(1));
  };
  if (script.empty() || !is_suffix(suffix) ||
      !std::ranges::all_of(suffix_for | std::views::values, is_suffix)) {
    return value.Mistake("give 'script', and a 'suffix' such as .bin");
  }
  const std::filesystem::path here = recipe.file.parent_path();
  const auto locate = [&](const std::string& file) {
    return here / absl::StrReplaceAll(
                      file, {{"{here}", here.native()}, {"{adapters}", AdapterFolder().native()}});
  };
  recipe.bundle = {locate(script),
                   suffix,
                   suffix_for,
                   {std::from_range, modules | std::views::transform(locate)}};
  return {};
}

/// The keys that a recipe may have even if another does its compiling.
std::map<std::string_view, YamlValue::Reader> OwnReaders(Recipe& recipe) {
  return {
      {"name", Into(recipe.name, ReadIdPart)},
      {"version", Into(recipe.version, ReadIdPart)},
      {"description", Into(recipe.description, &YamlValue::Text)},
      {"numbers_from", Into(recipe.numbers_from, &YamlValue::Text)},
      {"untried", Into(recipe.untried, &YamlValue::Flag)},
      {"board", [&recipe](const YamlValue& value) { return ReadBoardStep(value, recipe); }},
      // Load has read it.
      {"compiler", [](const YamlValue& /*value*/) { return Expected<>(); }},
  };
}

Expected<> ReadKeys(const YamlValue& document, Recipe& recipe) {
  uint32_t lowest_opset = 0;
  uint32_t highest_opset = 0;
  uint32_t highest_ir = 0;
  bool context_sensitive = false;
  auto readers = VariantReaders(recipe.base);
  readers.merge(OwnReaders(recipe));
  readers.insert({
      {"command", Into(recipe.command, &YamlValue::Texts)},
      {"adapter", Into(recipe.adapter, &YamlValue::Texts)},
      {"rules", Into(recipe.rules, ReadRules)},
      {"fixed_shapes", Into(recipe.fixed_shapes, &YamlValue::Flag)},
      {"gpu", Into(recipe.gpu, &YamlValue::Flag)},
      {"tunable", Into(recipe.tunables, ReadTunables)},
      {"bundle", [&](const YamlValue& value) { return ReadBundleScript(value, recipe); }},
      {"install", Into(recipe.install, ReadPackages)},
      {"environment", Into(recipe.environment, ReadTextsByName)},
      {"watch", Into(recipe.watch, &YamlValue::Texts)},
      {"timeout", Into(recipe.timeout, [](const auto& value) { return value.As(ParseDuration); })},
      {"memory", Into(recipe.memory, [](const auto& value) { return value.As(ParseSize); })},
      {"chips", Into(recipe.chips, ReadChips)},
      {"targets", [&](const YamlValue& value) { return ReadTargets(value, recipe); }},
      {"variants", Into(recipe.variants, ReadVariants)},
      {"highest_ir", Into(highest_ir, &YamlValue::Number)},
      {"context_sensitive", Into(context_sensitive, &YamlValue::Flag)},
      {"pack", [&](const YamlValue& value) { return ReadPacking(value, recipe.abilities); }},
      {"opsets",
       [&](const YamlValue& value) {
         return value.ReadEntries({{"lowest", Into(lowest_opset, &YamlValue::Number)},
                                   {"highest", Into(highest_opset, &YamlValue::Number)}});
       }},
  });
  TRY(document.ReadEntries(readers));
  recipe.abilities.set_lowest_opset(lowest_opset);
  recipe.abilities.set_highest_opset(highest_opset);
  recipe.abilities.set_highest_ir(highest_ir);
  recipe.abilities.set_context_sensitive(context_sensitive);
  return {};
}

Expected<> CheckComplete(const Recipe& recipe) {
  if (recipe.name.empty()) return Invalid("'name' is missing");
  if (recipe.version.empty()) return Invalid("'version' is missing");
  if (recipe.compiler && !recipe.board) return Invalid("'compiler' goes with a 'board'");
  const bool runs_only_on_board = recipe.board && recipe.command.empty() && recipe.adapter.empty();
  if (recipe.command.empty() == recipe.adapter.empty() && !runs_only_on_board) {
    return Invalid("give either 'command' or 'adapter'");
  }
  if (runs_only_on_board && !recipe.rules.empty()) {
    return Invalid("'rules' go with a 'command'; those for the device go under 'board'");
  }
  if (!recipe.adapter.empty() && !recipe.rules.empty()) {
    return Invalid("'rules' go with a 'command'; an adapter gives its own verdicts");
  }
  if (recipe.adapter.empty() && !recipe.tunables.empty()) {
    return Invalid("'tunable' goes with an 'adapter'");
  }
  // A tool that ignores a file that is not there would pass every case.
  static const RE2 placeholder(R"((?:^|[^$])\{ *(\w+) *\})");
  const std::string line = Join(recipe.command, " ");
  std::string_view rest = line;
  for (std::string name;
       !line.contains("{model}") && RE2::FindAndConsume(&rest, placeholder, &name);) {
    if (name == "here" || name == "prefix" || name == "adapters" || name == "target") continue;
    return Invalid("the command has '{{{}}}' but no '{{model}}'", name);
  }
  return {};
}

Expected<Recipe> Load(const std::filesystem::path& file, bool as_compiler);

/// A built-in recipe's id, or the path of a recipe from `folder`.
Expected<Recipe> LoadCompiler(const std::string& name, const std::filesystem::path& folder) {
  const Expected<ToolchainId> id = ToolchainId::Parse(name);
  if (!id || name.ends_with(".yaml")) return Load(folder / name, /*as_compiler=*/true);
  const auto file = DataFolder() / "toolchains" / std::format("{}-{}.yaml", id->name, id->version);
  if (std::error_code error; !exists(file, error) || !id->target.empty() || !id->variant.empty()) {
    return Invalid("'{}' is not the NAME@VERSION of a built-in toolchain", name);
  }
  return Load(file, /*as_compiler=*/true);
}

/// The compiler's recipe, under the identity of `own`.
Recipe Adopt(Recipe compiler, const Recipe& own) {
  Recipe recipe = compiler;
  recipe.file = own.file;
  recipe.digest = Hasher().AddField(compiler.digest).AddField(own.digest).Finish();
  recipe.name = recipe.description = "";
  recipe.compiler = std::make_shared<const Recipe>(std::move(compiler));
  return recipe;
}

Expected<Recipe> Load(const std::filesystem::path& file, bool as_compiler) {
  const std::string text = TRY(ReadUserText(file, "a recipe", kLargestRecipe));
  const YamlValue document = TRY(YamlValue::Parse(text, file));
  const auto entries = TRY(document.Entries());
  if (as_compiler && (entries.contains("board") || entries.contains("compiler"))) {
    return Invalid("{} is a board's recipe itself", file.native());
  }

  Recipe recipe{.file = std::filesystem::absolute(file), .digest = DigestOf(text)};
  if (const auto compiler = entries.find("compiler"); compiler != entries.end()) {
    recipe = Adopt(TRY(compiler->second.As([&](const std::string& name) {
                     return LoadCompiler(name, recipe.file.parent_path());
                   })),
                   recipe);
    TRY(document.ReadEntries(OwnReaders(recipe)));
  } else {
    TRY(ReadKeys(document, recipe));
  }
  TRY(WithContext(file.native(), CheckComplete(recipe)));
  return recipe;
}

}  // namespace

std::filesystem::path AdapterFolder() { return DataFolder() / "adapters"; }

Expected<Recipe> LoadRecipe(const std::filesystem::path& file) {
  return Load(file, /*as_compiler=*/false);
}

std::string Recipe::TargetFor(std::string_view chip) const {
  const auto found = chips.find(absl::AsciiStrToLower(chip));
  return found == chips.end() ? std::string(chip) : found->second;
}

}  // namespace opgrid
