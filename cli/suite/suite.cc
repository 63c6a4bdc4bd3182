#include "cli/suite/suite.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <format>
#include <map>
#include <ranges>
#include <utility>

#include "cli/suite/survey_options.h"
#include "report/analysis/suite_name.h"
#include "shared/base/text.h"
#include "shared/base/units.h"
#include "shared/base/user_file.h"
#include "shared/toolchain_id/toolchain_id.h"
#include "shared/toolchains/catalog.h"
#include "shared/toolchains/yaml_reader.h"

namespace opgrid {
namespace {

namespace fs = std::filesystem;

using Readers = std::map<std::string_view, YamlValue::Reader>;

constexpr uint64_t kLargestSuite = 1 << 20;

Expected<std::string> Trimmed(const YamlValue& value) {
  const std::string text = TRY(value.Text());
  return std::string(absl::StripAsciiWhitespace(text));
}

/// A list of one needs no brackets.
Expected<std::vector<YamlValue>> OneOrMore(const YamlValue& value) {
  if (!value.IsList() && !value.IsNull()) return std::vector{value};
  return value.Items();
}

/// A suite may have been written on Windows.
Expected<std::string> PathText(const YamlValue& value) {
  std::string text = TRY(Trimmed(value));
  std::ranges::replace(text, '\\', '/');
  return text;
}

Expected<std::string> SettingText(OptionKind kind, const YamlValue& value) {
  if (kind == OptionKind::kInput || kind == OptionKind::kSamples) return PathText(value);
  if (kind > OptionKind::kSamples && value.IsMap()) {
    std::vector<std::string> words;
    for (const auto& [key, setting] : TRY(value.Entries()))
      words.push_back(setting.IsNull() ? key : key + "=" + TRY(SettingText(kind, setting)));
    return Join(words, ",");
  }
  if (kind != OptionKind::kValue && value.IsList()) {
    return std::format("[{}]", Join(TRY(value.Texts())));
  }
  return Trimmed(value);
}

Expected<> ReadOptions(OptionKind kind, const YamlValue& map, std::vector<Suite::Option>& options) {
  if (kind > OptionKind::kSamples || (kind == OptionKind::kSamples && !map.IsMap())) {
    options.push_back({map.Place(), {kind, "", TRY(SettingText(kind, map))}});
    return {};
  }
  // YAML reads {x: 1,3,8} as three names.
  if (kind == OptionKind::kShape && (!map.IsMap() || map.HasBareKey())) {
    return map.Mistake("write it as {NAME: [1, 3, 224, 224]}");
  }
  for (const auto& [name, value] : TRY(map.Entries())) {
    options.push_back({value.Place(), {kind, name, TRY(SettingText(kind, value))}});
  }
  return {};
}

Readers OptionReaders(std::vector<Suite::Option>& options, OptionKind first = OptionKind::kShape) {
  Readers readers;
  for (const OptionKind kind : ListFlags({}) | std::views::keys) {
    if (kind < first) continue;
    readers[NameOf(kind)] = [kind, &options](const YamlValue& map) {
      return ReadOptions(kind, map, options);
    };
  }
  return readers;
}

/// Made of what the variant sets and not of its place in the list, so that it outlives edits.
std::string DeriveName(const std::vector<Suite::Option>& options) {
  const auto describe = [](const Suite::Option& option) {
    const auto& [kind, name, setting] = option.typed;
    if (kind == OptionKind::kInput || kind == OptionKind::kSamples)
      return (name.empty() ? "" : name + "=") + fs::path(setting).filename().native();
    if (name.empty()) return setting;
    const Expected<v1::Shape> shape = ParseShape(setting);
    return name + "=" + (kind == OptionKind::kShape && shape ? Join(shape->sizes(), "x") : setting);
  };
  return options.empty() ? "default" : Join(std::views::transform(options, describe), ",");
}

Expected<Suite::Variant> ReadVariant(const std::string& name, const YamlValue& value) {
  Suite::Variant variant{.place = value.Place()};
  TRY(value.ReadEntries(OptionReaders(variant.options)));
  variant.name = Printable(name.empty() ? DeriveName(variant.options) : name);
  // A model's name may become a path.
  std::ranges::replace(variant.name, '/', '_');
  return variant;
}

Expected<std::vector<Suite::Variant>> ReadVariants(const YamlValue& value) {
  std::vector<Suite::Variant> variants;
  if (value.IsList()) {
    for (const YamlValue& item : TRY(value.Items())) variants.push_back(TRY(ReadVariant("", item)));
  } else {
    for (const auto& [name, item] : TRY(value.Entries())) {
      variants.push_back(TRY(ReadVariant(name, item)));
    }
  }
  if (variants.empty()) return value.Mistake("there are none; list some, or drop the key");
  return variants;
}

Expected<Suite::Entry> ReadEntry(const YamlValue& item, Suite& suite) {
  Suite::Entry entry;
  const auto match = [&](const YamlValue& path) -> Expected<> {
    entry.models = TRY(WithContext(
        path.Place(), MatchModels(suite.folder, ExpandHome(TRY(PathText(path))), suite.skipped)));
    return {};
  };
  if (!item.IsMap()) {
    TRY(match(item));
    return entry;
  }
  Readers readers = OptionReaders(entry.options);
  readers["path"] = match;
  readers["variants"] = Into(entry.variants, ReadVariants);
  TRY(item.ReadEntries(readers));
  if (entry.models.empty()) return item.Mistake("this model has no 'path'");
  return entry;
}

/// People say 4.10 for the built-in 4.10.0.
Expected<std::string> CompleteVersion(ToolchainId id) {
  const std::vector<Recipe> recipes = TRY(BuiltInRecipes());
  const auto is_built_in = [&](const std::string& version) {
    return std::ranges::any_of(recipes, [&](const Recipe& recipe) {
      return recipe.name == id.name && recipe.version == version;
    });
  };
  if (!is_built_in(id.version) && is_built_in(id.version + ".0")) id.version += ".0";
  return id.Text();
}

/// `{name: opencv, version: [4.6, 4.10]}` stands for one toolchain for each version.
Expected<> ReadToolchainParts(const YamlValue& item, Suite& suite) {
  ToolchainId id;
  std::vector<YamlValue> versions;
  TRY(item.ReadEntries({{"name", Into(id.name, Trimmed)},
                        {"version", Into(versions, OneOrMore)},
                        {"target", Into(id.target, Trimmed)},
                        {"variant", Into(id.variant, Trimmed)}}));
  if (id.name.empty() || versions.empty()) {
    return item.Mistake("a toolchain needs a 'name' and a 'version'");
  }
  for (const YamlValue& version : versions) {
    id.version = TRY(Trimmed(version));
    TRY(WithContext(item.Place(), ToolchainId::Parse(id.Text())));
    suite.toolchains.push_back({version.Place(), TRY(CompleteVersion(id))});
  }
  return {};
}

Expected<> ReadToolchain(const YamlValue& item, Suite& suite) {
  if (item.IsMap()) return ReadToolchainParts(item, suite);
  std::string argument = TRY(PathText(item));
  if (NamesRecipeFile(argument)) {
    argument = suite.folder / ExpandHome(argument);
  } else if (const Expected<ToolchainId> id = ToolchainId::Parse(argument)) {
    argument = TRY(CompleteVersion(*id));
  }
  suite.toolchains.push_back({item.Place(), argument});
  return {};
}

/// `survey: quick` is short for `survey: {depth: quick}`.
Expected<v1::SurveyRequest> ReadSurvey(const YamlValue& value) {
  v1::SurveyRequest request;
  const auto read_depth = [&](const YamlValue& depth) -> Expected<> {
    request.set_depth(TRY(depth.As(ParseDepth)));
    return {};
  };
  const auto read_ops = [&](const YamlValue& list) -> Expected<> {
    const std::vector<YamlValue> items = TRY(OneOrMore(list));
    if (items.empty()) return list.Mistake("there are none; list some, or drop the key");
    for (const YamlValue& item : items)
      TRY(item.As([&](const std::string& names) { return AddSurveyOps(names, request); }));
    return {};
  };
  const auto read_fix = [&](const YamlValue& flag) -> Expected<> {
    request.set_fix(TRY(flag.Flag()));
    return {};
  };
  TRY(value.IsMap()
          ? value.ReadEntries({{"depth", read_depth}, {"ops", read_ops}, {"fix", read_fix}})
          : read_depth(value));
  return request;
}

}  // namespace

Expected<Suite> LoadSuite(const fs::path& file) {
  const YamlValue root =
      TRY(YamlValue::Parse(TRY(ReadUserText(file, "a suite", kLargestSuite)), file));
  Suite suite{.name = Printable(file.stem().native()),
              .folder = file.has_parent_path() ? file.parent_path() : "."};
  std::string name_place = file.native();
  const auto read_name = [&](const YamlValue& name) {
    name_place = name.Place();
    return Into(suite.name, Trimmed)(name);
  };
  const auto read_models = [&](const YamlValue& list) -> Expected<> {
    for (const YamlValue& item : TRY(OneOrMore(list))) {
      suite.entries.push_back(TRY(ReadEntry(item, suite)));
    }
    return {};
  };
  const auto read_toolchains = [&](const YamlValue& list) -> Expected<> {
    for (const YamlValue& item : TRY(OneOrMore(list))) TRY(ReadToolchain(item, suite));
    return {};
  };
  const auto read_fail_on = [&](const YamlValue& list) -> Expected<> {
    for (const YamlValue& item : TRY(OneOrMore(list)))
      suite.judging.fail_on.merge(TRY(item.As(ParseFailOn)));
    return {};
  };
  std::vector<Suite::Option> for_all;
  Readers readers = OptionReaders(for_all, OptionKind::kSamples);
  readers.insert(
      {{"name", read_name},
       {"save_outputs", Into(suite.save_outputs,
                             [&](const YamlValue& value) {
                               return PathText(value).transform([&](const auto& path) {
                                 return suite.folder / ExpandHome(path);
                               });
                             })},
       {"models", read_models},
       {"survey", Into(suite.survey, ReadSurvey)},
       {"toolchains", read_toolchains},
       {"max_error",
        Into(suite.judging.max_error, [](const YamlValue& value) { return value.As(ParseShare); })},
       {"fail_on", read_fail_on},
       {"max_slowdown", Into(suite.judging.max_slowdown,
                             [](const YamlValue& value) { return value.As(ParseShare); })},
       {"optimise",
        Into(suite.judging.optimise, [](const YamlValue& value) { return value.Flag(); })},
       {"recheck",
        Into(suite.recheck, [](const YamlValue& value) { return value.As(ParseRecheck); })},
       {"only", Into(suite.judging.models_only,
                     [](const YamlValue& value) { return value.As(ParseOnly); })}});
  TRY(root.ReadEntries(readers));
  for (Suite::Entry& entry : suite.entries) {
    const std::set<OptionKind> own(
        std::from_range,
        entry.options | std::views::transform([](const auto& each) { return each.typed.kind; }));
    for (const Suite::Option& option : for_all) {
      if (!own.contains(option.typed.kind)) entry.options.push_back(option);
    }
  }
  TRY(WithContext(name_place, CheckSuiteName(suite.name)));
  if (suite.entries.empty() && !suite.survey)
    return root.Mistake("the suite lists no 'models', and has no 'survey'");
  return suite;
}

}  // namespace opgrid
