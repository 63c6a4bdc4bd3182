#pragma once

#include <string>
#include <string_view>

#include "shared/base/error.h"

namespace opgrid {

/// Gives second opinions. The table of known faults holds for this version.
inline constexpr std::string_view kSecondOpinionToolchain = "onnx-reference@1.22.0";

/// NAME@VERSION[:TARGET][+VARIANT]
struct ToolchainId {
  std::string name;
  std::string version;
  std::string target;
  std::string variant;

  static Expected<ToolchainId> Parse(std::string_view text);
  std::string Text() const;
};

/// Whether `text` may be a name, version, target or variant.
bool IsIdPart(std::string_view text);

/// Orders "4.6.0" before "4.10.0".
bool VersionLess(std::string_view left, std::string_view right);

}  // namespace opgrid
