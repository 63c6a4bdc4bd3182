#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "opgrid/v1/trial.pb.h"
#include "shared/base/error.h"

namespace re2 {
class RE2;
}

namespace opgrid {

class YamlValue;

/// An option of a tool that a trial may set. docs/toolchains.md describes the keys.
struct Tunable {
  v1::ToolOption::ValueCase type = v1::ToolOption::VALUE_NOT_SET;
  /// It may cure a loss of precision, and not a refusal.
  bool is_for_precision = false;
  /// The values of a flag, an integer or a choice. No other is taken.
  std::vector<v1::ToolOption> values;
  /// For words. Its one group finds a word that the tool's log recommends.
  std::shared_ptr<const re2::RE2> advised_by;
};

/// By name.
using Tunables = std::map<std::string, Tunable>;
using ToolOptions = google::protobuf::RepeatedPtrField<v1::ToolOption>;

Expected<Tunables> ReadTunables(const YamlValue& map);

/// Fails for an option or a value that the recipe does not declare.
Expected<> CheckToolOptions(const ToolOptions& options, const Tunables& tunables);
ToolOptions FindAdvice(std::string_view log, const Tunables& tunables);
/// An object with each option under its name.
std::string ToolOptionsJson(const ToolOptions& options);

}  // namespace opgrid
