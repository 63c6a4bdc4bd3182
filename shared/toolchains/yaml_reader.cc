#include "shared/toolchains/yaml_reader.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <nlohmann/json.hpp>
#include <re2/re2.h>

#include <algorithm>
#include <ranges>

#include "shared/base/spelling.h"
#include "shared/base/text.h"

namespace opgrid {
namespace {

nlohmann::json ToJson(const YAML::Node& node, int depth) {
  // An alias can make a node its own descendant.
  constexpr int kDeepest = 8;
  if (depth > kDeepest || node.IsNull()) return nullptr;
  if (node.IsScalar()) {
    const bool is_quoted = node.Tag() == "!";
    const auto literal = nlohmann::json::parse(node.Scalar(), nullptr, false);
    return !is_quoted && (literal.is_number() || literal.is_boolean())
               ? literal
               : nlohmann::json(ValidUtf8(node.Scalar()));
  }
  auto json = node.IsMap() ? nlohmann::json::object() : nlohmann::json::array();
  for (const auto& child : node) {
    if (node.IsMap()) {
      json[ValidUtf8(child.first.Scalar())] = ToJson(child.second, depth + 1);
    } else {
      json.push_back(ToJson(child, depth + 1));
    }
  }
  return json;
}

std::string HintAtKeys(const std::string& typed, const std::vector<std::string_view>& keys) {
  constexpr size_t kMostSlips = 2;
  const auto distance = [lower = absl::AsciiStrToLower(typed)](std::string_view key) {
    return EditDistance(lower, key);
  };
  const auto nearest = std::ranges::min_element(keys, {}, distance);
  if (nearest == keys.end() || distance(*nearest) > kMostSlips) {
    return "the keys here are " + Join(keys);
  }
  return std::format("did you mean '{}'?", *nearest);
}

/// Undoes what editors and web pages do to the white space that gives YAML its structure.
std::string WithPlainSpaces(const std::string& typed) {
  static const RE2 indented_by_spaces(R"((?m)^ +[^\s#])");
  static const RE2 structure(R"(^[\s\pZ]*(?:-[\s\pZ]+)*(?:[\w.-]+[\pZ]*:[\s\pZ]+)?)");
  static const RE2 odd_space(R"(\pZ)");
  static const RE2 at_end(R"([\s\pZ]*[^\PZ ][\s\pZ]*$)");
  const std::string text = absl::StrReplaceAll(typed, {{"\r\n", "\n"}, {"\r", "\n"}});
  // Beside spaces, the width of a tab would be a guess.
  const bool tabs_are_clear = !RE2::PartialMatch(text, indented_by_spaces);
  std::vector<std::string> lines;
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    std::string_view rest = line;
    RE2::Consume(&rest, structure);
    std::string start(line.substr(0, line.size() - rest.size()));
    RE2::GlobalReplace(&start, odd_space, " ");
    if (tabs_are_clear) absl::StrReplaceAll({{"\t", "  "}}, &start);
    RE2::Replace(&lines.emplace_back(start.append(rest)), at_end, "");
  }
  return Join(lines, "\n");
}

/// For a text that did not parse.
Expected<> CheckNoTabs(const std::string& text, const std::filesystem::path& file) {
  static const RE2 tab(R"(^ *\t\s*[^\s#])");
  int number = 0;
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    ++number;
    if (!RE2::PartialMatch(line, tab)) continue;
    return Invalid("{}:{}: this line is indented with a tab, and others with spaces; use spaces",
                   file.native(), number);
  }
  return {};
}

}  // namespace

Expected<YamlValue> YamlValue::Parse(const std::string& typed, const std::filesystem::path& file) {
  const std::string text = WithPlainSpaces(typed);
  try {
    std::vector<YAML::Node> documents = YAML::LoadAll(text);
    const auto filled =
        std::ranges::count_if(documents, [](const auto& node) { return !node.IsNull(); });
    if (filled > 1) return Invalid("{}: '---' splits it into several documents", file.native());
    const auto only = std::ranges::find(documents, false, &YAML::Node::IsNull);
    return YamlValue(only == documents.end() ? YAML::Node() : *only, file, "", 1);
  } catch (const YAML::Exception& error) {
    TRY(CheckNoTabs(text, file));
    const bool is_alias = error.msg.starts_with(YAML::ErrorMsg::UNKNOWN_ANCHOR) ||
                          error.msg == YAML::ErrorMsg::ALIAS_NOT_FOUND;
    return Invalid("{}:{}: not valid YAML: {}{}", file.native(), error.mark.line + 1, error.msg,
                   is_alias ? "; a glob that begins with * needs quotes" : "");
  }
}

Expected<std::string> YamlValue::Text() const {
  if (node_.IsScalar()) return node_.Scalar();
  // Without quotes, YAML reads the placeholder {model} as a map.
  if (node_.IsMap() && node_.size() == 1 && node_.begin()->second.IsNull()) {
    return std::format("{{{}}}", node_.begin()->first.Scalar());
  }
  return Mistake(node_.IsNull() ? "a value is missing" : "expected a single value");
}

Expected<std::vector<std::string>> YamlValue::Texts() const {
  std::vector<std::string> texts;
  for (const YamlValue& item : TRY(Items())) texts.push_back(TRY(item.Text()));
  return texts;
}

Expected<bool> YamlValue::Flag() const {
  bool flag = false;
  if (!YAML::convert<bool>::decode(node_, flag)) return Mistake("expected true or false");
  return flag;
}

Expected<uint32_t> YamlValue::Number() const {
  uint32_t number = 0;
  if (!YAML::convert<uint32_t>::decode(node_, number)) return Mistake("expected a whole number");
  return number;
}

Expected<std::vector<YamlValue>> YamlValue::Items() const {
  if (!node_.IsSequence() && !node_.IsNull()) return Mistake("expected a list, such as [a, b]");
  std::vector<YamlValue> items;
  for (const YAML::Node& item : node_) {
    items.push_back(YamlValue(item, file_, key_, item.Mark().line + 1));
  }
  return items;
}

Expected<std::map<std::string, YamlValue>> YamlValue::Entries() const {
  if (!node_.IsMap() && !node_.IsNull()) return Mistake("expected lines of the form 'key: value'");
  std::map<std::string, YamlValue> entries;
  for (const auto& entry : node_) {
    const std::string key = entry.first.Scalar();
    const YamlValue value(entry.second, file_, key, entry.first.Mark().line + 1);
    if (!entries.emplace(key, value).second) return value.Mistake("given twice");
  }
  return entries;
}

std::string YamlValue::Json() const { return ToJson(node_, 0).dump(); }

Expected<> YamlValue::ReadEntries(const std::map<std::string_view, Reader>& readers) const {
  for (const auto& [key, value] : TRY(Entries())) {
    const auto reader = readers.find(key);
    if (reader == readers.end()) {
      return value.Mistake("unknown key; " +
                           HintAtKeys(key, {std::from_range, std::views::keys(readers)}));
    }
    TRY(reader->second(value));
  }
  return {};
}

bool YamlValue::HasBareKey() const {
  // NOLINTNEXTLINE(modernize-use-ranges): yaml-cpp's iterators make no range.
  return IsMap() && std::any_of(node_.begin(), node_.end(),
                                [](const auto& entry) { return entry.second.IsNull(); });
}

std::string YamlValue::Place() const {
  return std::format("{}:{}{}{}", file_, line_, key_.empty() ? "" : ": ", key_);
}

std::unexpected<Error> YamlValue::Mistake(std::string_view cause) const {
  return Invalid("{}: {}", Place(), cause);
}

}  // namespace opgrid
