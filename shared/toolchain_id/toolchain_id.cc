#include "shared/toolchain_id/toolchain_id.h"

#include <re2/re2.h>

#include <cstring>

namespace opgrid {
namespace {

constexpr std::string_view kPart = "[A-Za-z0-9][A-Za-z0-9._-]{0,63}";

}  // namespace

Expected<ToolchainId> ToolchainId::Parse(std::string_view text) {
  static const RE2 pattern(std::format(R"(({0})@({0})(?::({0}))?(?:\+({0}))?)", kPart));
  ToolchainId id;
  if (!RE2::FullMatch(text, pattern, &id.name, &id.version, &id.target, &id.variant)) {
    return Invalid("'{}' is not a toolchain id of the form NAME@VERSION[:TARGET][+VARIANT]", text);
  }
  return id;
}

std::string ToolchainId::Text() const {
  return std::format("{}@{}{}{}{}{}", name, version, target.empty() ? "" : ":", target,
                     variant.empty() ? "" : "+", variant);
}

bool IsIdPart(std::string_view text) {
  static const RE2 pattern(kPart);
  return RE2::FullMatch(text, pattern);
}

bool VersionLess(std::string_view left, std::string_view right) {
  return strverscmp(std::string(left).c_str(), std::string(right).c_str()) < 0;
}

}  // namespace opgrid
