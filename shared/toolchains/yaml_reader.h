#pragma once

#include <yaml-cpp/yaml.h>

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "shared/base/error.h"

namespace opgrid {

/// A place in a YAML file. Every error names the file, the line and the key.
class YamlValue {
 public:
  using Reader = std::function<Expected<>(const YamlValue&)>;

  static Expected<YamlValue> Parse(const std::string& typed, const std::filesystem::path& file);

  /// A scalar as it was typed, so that an unquoted 4.10 stays "4.10".
  Expected<std::string> Text() const;
  Expected<std::vector<std::string>> Texts() const;
  Expected<bool> Flag() const;
  Expected<uint32_t> Number() const;
  Expected<std::vector<YamlValue>> Items() const;
  Expected<std::map<std::string, YamlValue>> Entries() const;
  std::string Json() const;

  /// Hands each entry of a map to its reader. A key without a reader is an error.
  Expected<> ReadEntries(const std::map<std::string_view, Reader>& readers) const;

  /// Applies `parse` to the text, and places its error here.
  template <typename Parser>
  std::invoke_result_t<Parser, std::string> As(Parser parse) const {
    auto parsed = parse(TRY(Text()));
    if (!parsed) return Mistake(parsed.error().message);
    return parsed;
  }

  bool IsList() const { return node_.IsSequence(); }
  bool IsMap() const { return node_.IsMap(); }
  bool IsNull() const { return node_.IsNull(); }
  /// Whether it is a map in which some key has no value.
  bool HasBareKey() const;
  /// "suite.yaml:3: key"
  std::string Place() const;
  std::unexpected<Error> Mistake(std::string_view cause) const;

 private:
  YamlValue(const YAML::Node& node, std::string file, std::string key, int line)
      : node_(node), file_(std::move(file)), key_(std::move(key)), line_(line) {}

  YAML::Node node_;
  std::string file_;
  std::string key_;
  int line_;
};

/// A reader that stores what `read` makes of the value in `field`.
template <typename Field, typename Read>
YamlValue::Reader Into(Field& field, Read read) {
  return [&field, read](const YamlValue& value) -> Expected<> {
    field = TRY(std::invoke(read, value));
    return {};
  };
}

}  // namespace opgrid
