#include "shared/toolchains/tunable.h"

#include <nlohmann/json.hpp>
#include <re2/re2.h>

#include <algorithm>
#include <ranges>

#include "shared/toolchains/yaml_reader.h"

namespace opgrid {
namespace {

constexpr int kMostWords = 32;

/// So that a word cannot be a path, a flag or code.
bool IsPlainWord(std::string_view word) {
  static const RE2 plain(R"(\w{1,80})");
  return RE2::FullMatch(word, plain);
}

Expected<Tunable> ReadTunable(const std::string& name, const YamlValue& entry) {
  std::string type;
  std::string pattern;
  std::string purpose;
  std::vector<YamlValue> values;
  TRY(entry.ReadEntries({{"type", Into(type, &YamlValue::Text)},
                         {"for", Into(purpose, &YamlValue::Text)},
                         {"try", Into(values, &YamlValue::Items)},
                         {"advised_by", Into(pattern, &YamlValue::Text)}}));
  if (!purpose.empty() && purpose != "precision")
    return entry.Mistake("'for' can only be precision");
  Tunable tunable{.is_for_precision = !purpose.empty()};
  if (type == "tensors") {
    tunable.type = v1::ToolOption::kTensors;
    if (values.empty() && pattern.empty()) return tunable;
    return entry.Mistake("tensors have no 'try' and no 'advised_by'");
  }
  if (type == "words") {
    tunable.type = v1::ToolOption::kWords;
    tunable.advised_by = std::make_shared<const RE2>(pattern, RE2::Quiet);
    if (tunable.advised_by->NumberOfCapturingGroups() == 1 && values.empty()) return tunable;
    return entry.Mistake("words need 'advised_by', an RE2 pattern with one group, and no 'try'");
  }
  if (type != "flag" && type != "integer" && type != "choice")
    return entry.Mistake("'type' must be flag, integer, choice, words or tensors");
  if (values.empty() || !pattern.empty())
    return entry.Mistake("a flag, an integer or a choice needs 'try', and no 'advised_by'");
  for (const YamlValue& value : values) {
    v1::ToolOption& option = tunable.values.emplace_back();
    option.set_name(name);
    if (type == "flag") option.set_flag(TRY(value.Flag()));
    if (type == "integer") option.set_integer(TRY(value.Number()));
    if (type == "choice") option.set_choice(TRY(value.Text()));
    tunable.type = option.value_case();
  }
  return tunable;
}

}  // namespace

Expected<Tunables> ReadTunables(const YamlValue& map) {
  Tunables tunables;
  for (const auto& [name, entry] : TRY(map.Entries())) {
    if (!IsPlainWord(name)) return entry.Mistake("a name may hold only letters, digits and '_'");
    tunables[name] = TRY(ReadTunable(name, entry));
  }
  return tunables;
}

Expected<> CheckToolOptions(const ToolOptions& options, const Tunables& tunables) {
  for (const v1::ToolOption& option : options) {
    const auto declared = tunables.find(option.name());
    if (declared == tunables.end())
      return Invalid("the recipe has no tunable option '{:.80}'", option.name());
    const auto& words = option.words().words();
    const auto is_it = [&](const v1::ToolOption& value) {
      return value.flag() == option.flag() && value.integer() == option.integer() &&
             value.choice() == option.choice();
    };
    const bool is_allowed =
        option.has_words()
            ? words.size() <= kMostWords && std::ranges::all_of(words, IsPlainWord)
            : option.has_tensors() || std::ranges::any_of(declared->second.values, is_it);
    if (option.value_case() != declared->second.type || !is_allowed) {
      return Invalid("the recipe does not allow that value for '{}'", option.name());
    }
  }
  return {};
}

ToolOptions FindAdvice(std::string_view log, const Tunables& tunables) {
  ToolOptions advice;
  for (const auto& [name, tunable] : tunables) {
    std::string word;
    if (!tunable.advised_by || !RE2::PartialMatch(log, *tunable.advised_by, &word) ||
        !IsPlainWord(word))
      continue;
    v1::ToolOption& option = *advice.Add();
    option.set_name(name);
    option.mutable_words()->add_words(word);
  }
  return advice;
}

std::string ToolOptionsJson(const ToolOptions& options) {
  auto json = nlohmann::json::object();
  for (const v1::ToolOption& option : options) {
    auto& value = json[option.name()];
    if (option.has_flag()) value = option.flag();
    if (option.has_integer()) value = option.integer();
    if (option.has_choice()) value = option.choice();
    if (option.has_tensors())
      value = std::vector<std::string>(std::from_range, option.tensors().words());
    if (option.has_words())
      value = std::vector<std::string>(std::from_range, option.words().words());
  }
  return json.dump();
}

}  // namespace opgrid
