#include "shared/base/units.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/time/time.h>
#include <re2/re2.h>

#include <array>
#include <cmath>

namespace opgrid {

Expected<std::chrono::milliseconds> ParseDuration(std::string_view text) {
  std::string spelled = absl::StrReplaceAll(
      absl::AsciiStrToLower(text),
      {{" ", ""}, {"seconds", "s"}, {"sec", "s"}, {"minutes", "m"}, {"min", "m"}, {"hours", "h"}});
  if (double seconds = 0; absl::SimpleAtod(spelled, &seconds)) spelled += 's';
  absl::Duration duration;
  if (!absl::ParseDuration(spelled, &duration) || duration < absl::Milliseconds(1) ||
      duration > absl::Hours(24 * 365)) {
    return Invalid("'{}' is not a duration between 1ms and a year, such as 30s or 5m", text);
  }
  return absl::ToChronoMilliseconds(duration);
}

std::string FormatDuration(std::chrono::milliseconds duration) {
  return absl::FormatDuration(absl::FromChrono(duration));
}

Expected<uint64_t> ParseSize(std::string_view text) {
  static const RE2 pattern(R"( *(\d{1,6}(?:\.\d+)?) *([kmgt])i?b? *)");
  constexpr std::string_view kPrefixes = "kmgt";
  double number = 0;
  char prefix = 0;
  if (!RE2::FullMatch(absl::AsciiStrToLower(text), pattern, &number, &prefix) || number < 1e-3) {
    return Invalid("'{}' is not a size with a unit, such as 512MiB or 4GiB", text);
  }
  return static_cast<uint64_t>(number * std::pow(1024.0, kPrefixes.find(prefix) + 1));
}

std::string FormatSize(uint64_t bytes) {
  constexpr std::array kUnits = {"bytes", "KiB", "MiB", "GiB", "TiB"};
  auto number = static_cast<double>(bytes);
  size_t unit = 0;
  for (; number >= 1024 && unit + 1 < kUnits.size(); ++unit) number /= 1024;
  return std::format("{:g} {}", std::round(number * 10) / 10, kUnits[unit]);
}

Expected<double> ParseShare(std::string_view text) {
  static const RE2 pattern(R"([\s\pZ]*([\d.]+(?:[eE][-+]?\d+)?)[\s\pZ]*(%?)[\s\pZ]*)");
  double number = 0;
  std::string percent;
  if (!RE2::FullMatch(text, pattern, &number, &percent) || number <= 0 || std::isinf(number)) {
    return Invalid("'{}' is not a number above zero, such as 0.05 or 5%", text);
  }
  if (!percent.empty()) return number / 100;
  if (number > 1) return Invalid("{0} would mean {1}%; write {0}% or {1}%", number, number * 100);
  return number;
}

std::string FormatShare(double share) {
  const double percent = share * 100;
  if (percent < 0.001) return percent == 0 ? "0%" : "under 0.001%";
  if (!(percent < 1e5)) return "over 100000%";
  return percent < 10 ? std::format("{:.2g}%", percent) : std::format("{:.0f}%", percent);
}

}  // namespace opgrid
