#include "cli/suite/suite_models.h"

#include <algorithm>
#include <format>
#include <ranges>
#include <set>
#include <utility>

#include "shared/base/files.h"
#include "shared/base/text.h"
#include "shared/sources/option_targets.h"

namespace opgrid {
namespace {

struct ParsedOption {
  const Suite::Option* written;
  v1::InputOption option;
};

using ParsedOptions = std::vector<ParsedOption>;

/// A model file, and what the entries that match it ask for.
struct ModelSettings {
  v1::ModelSource source;
  const Sources::Origin* origin = nullptr;
  ParsedOptions options;
  /// By name.
  std::map<std::string, ParsedOptions> variants;
};

bool IsTyped(const v1::InputOption& option) { return option.has_shape() || option.has_value(); }

/// Adds those of `options` that the model has an input for.
Expected<> Offer(const ParsedOptions& options, const ModelSettings& model, ParsedOptions& taken) {
  for (const ParsedOption& next : options) {
    if (!AppliesTo(next.option, model.origin->targets)) continue;
    const auto rival = std::ranges::find_if(
        taken, [&](const ParsedOption& other) { return SetTheSame(other.option, next.option); });
    if (rival == taken.end()) {
      taken.push_back(next);
    } else if (rival->option.SerializeAsString() != next.option.SerializeAsString()) {
      return Invalid("{}: {} already sets that for {}; to test both, use 'variants'",
                     next.written->place, rival->written->place, model.source.name());
    }
  }
  return {};
}

/// Short for a file below the current folder.
std::string FromHere(const std::filesystem::path& file) {
  std::error_code error;
  const std::filesystem::path inner = std::filesystem::relative(file, error);
  return StaysInside(inner) ? inner : file;
}

class Expansion {
 public:
  Expansion(const Suite& suite, const InputFlags& flags, std::filesystem::path scratch,
            Sources sources)
      : suite_(suite), flags_(flags), scratch_(std::move(scratch)), outcome_{std::move(sources)} {
    for (v1::ModelSource& source : std::exchange(outcome_.sources.models, {})) {
      const Sources::Origin& origin = outcome_.sources.origins.at(source.name());
      settings_[origin.file] = {std::move(source), &origin};
    }
  }

  Expected<SuiteSources> Run() && {
    for (const Suite::Entry& entry : suite_.entries) TRY(Read(entry));
    for (const auto& [file, model] : settings_) {
      // It is reported once, and not for each variant.
      if (model.variants.empty() || !model.source.unusable().empty()) {
        List(model, model.source.name(), {});
        continue;
      }
      for (const auto& [name, options] : model.variants) {
        List(model, std::format("{}+{}", model.source.name(), name), options);
      }
    }
    std::ranges::sort(outcome_.sources.models, {}, &v1::ModelSource::name);
    return std::move(outcome_);
  }

 private:
  Expected<> Read(const Suite::Entry& entry) {
    const ParsedOptions options = TRY(Parse(entry.options, entry));
    for (const FoundModel& found : entry.models) {
      ModelSettings& model = settings_.at(found.file);
      TRY(Offer(options, model, model.options));
    }
    for (const Suite::Variant& variant : entry.variants) {
      const ParsedOptions own = TRY(Parse(variant.options, entry));
      for (const FoundModel& found : entry.models) {
        ModelSettings& model = settings_.at(found.file);
        const auto [added, is_new] = model.variants.try_emplace(variant.name);
        if (!is_new) {
          return Invalid("{}: {} already has a variant named '{}'", variant.place,
                         model.source.name(), variant.name);
        }
        TRY(Offer(own, model, added->second));
      }
    }
    return {};
  }

  Expected<ParsedOptions> Parse(const std::vector<Suite::Option>& written,
                                const Suite::Entry& entry) {
    v1::OptionTargets targets;
    bool all_usable = true;
    for (const FoundModel& found : entry.models) {
      targets.MergeFrom(settings_.at(found.file).origin->targets);
      all_usable = all_usable && settings_.at(found.file).source.unusable().empty();
    }
    ParsedOptions parsed;
    for (const Suite::Option& one : written) {
      Expected<v1::InputOption> option =
          ParseInputOption(one.typed, suite_.folder, scratch_, outcome_.sources);
      if (!option) return Invalid("{}: {}", one.place, option.error().message);
      // An option may be meant for a model that could not be read.
      if (all_usable) TRY(WithContext(one.place, CheckOptionNames({*option}, targets)));
      parsed.push_back({&one, *std::move(option)});
    }
    return parsed;
  }

  /// A variant's options take the place of its model's.
  void List(const ModelSettings& model, const std::string& name, ParsedOptions options) {
    for (const ParsedOption& common : model.options) {
      const auto replaces = [&](const ParsedOption& own) {
        // A file has a shape of its own.
        const bool has_file = !IsTyped(own.option) || !IsTyped(common.option);
        return SetTheSame(own.option, common.option) || (has_file && !own.option.name().empty() &&
                                                         own.option.name() == common.option.name());
      };
      if (std::ranges::none_of(options, replaces)) options.push_back(common);
    }
    v1::ModelSource& source = outcome_.sources.models.emplace_back(model.source);
    source.set_name(name);
    for (const auto& [written, option] : options) {
      *source.add_input_options() = option;
      outcome_.places[std::format("{}: --{} {}: ", Printable(name), NameOf(written->typed.kind),
                                  option.name())] = written->place;
    }
    outcome_.arguments[name] = ArgumentsFor(*model.origin, options);
  }

  std::vector<std::string> ArgumentsFor(const Sources::Origin& origin,
                                        const ParsedOptions& options) const {
    std::vector<std::string> words = {FromHere(origin.file)};
    std::set<std::string> set_by_suite;
    for (const auto& [written, option] : options) {
      const auto& [kind, name, setting] = written->typed;
      const bool is_path = kind == OptionKind::kInput || kind == OptionKind::kSamples;
      const std::string text = is_path ? FromHere(suite_.folder / ExpandHome(setting)) : setting;
      const std::string flag = std::format("--{}", NameOf(kind));
      words.insert(words.end(), {flag, name.empty() ? text : std::format("{}={}", name, text)});
      set_by_suite.insert(name.empty() ? flag : name);
    }
    for (const auto& [kind, texts] : ListFlags(flags_)) {
      const std::string flag = std::format("--{}", NameOf(kind));
      for (const std::string& text : texts) {
        const TypedOption typed = SplitFlag(kind, text).value();
        v1::InputOption option;
        option.set_name(typed.name);
        if (kind == OptionKind::kShape) option.mutable_shape();
        if ((typed.name.empty() || AppliesTo(option, origin.targets)) &&
            !set_by_suite.contains(typed.name.empty() ? flag : typed.name)) {
          words.insert(words.end(), {flag, text});
        }
      }
    }
    return words;
  }

  const Suite& suite_;
  const InputFlags& flags_;
  const std::filesystem::path scratch_;
  SuiteSources outcome_;
  /// By the model's file.
  std::map<std::filesystem::path, ModelSettings> settings_;
};

}  // namespace

std::string SuiteSources::Locate(const std::string& refusal) const {
  for (const auto& [start, place] : places) {
    if (refusal.starts_with(start)) return std::format("{}: {}", place, refusal);
  }
  return refusal;
}

Expected<SuiteSources> CollectSuiteSources(const Suite& suite,
                                           const std::vector<std::filesystem::path>& paths,
                                           const InputFlags& flags,
                                           const std::filesystem::path& scratch) {
  std::vector<FoundModel> found;
  for (const Suite::Entry& entry : suite.entries) found.append_range(entry.models);
  if (paths.empty() && found.empty()) return SuiteSources();
  return Expansion(suite, flags, scratch,
                   TRY(CollectSources(paths, flags, scratch, std::move(found))))
      .Run();
}

}  // namespace opgrid
