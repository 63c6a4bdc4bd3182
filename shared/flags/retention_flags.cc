#include "shared/flags/retention_flags.h"

#include <CLI/CLI.hpp>
#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <re2/re2.h>

#include <algorithm>
#include <string>

#include "shared/base/units.h"

namespace opgrid {

void AddRetentionFlags(CLI::App& command, RetentionFlags& flags) {
  command.add_option("--keep-runs", flags.keep_runs, "How long a run stays after its end")
      ->type_name("AGE");
  command.add_option("--max-runs", flags.max_runs, "How many ended runs stay")->type_name("N");
  command
      .add_option("--keep-results", flags.keep_results, "How long an unused result stays cached")
      ->type_name("AGE");
  command
      .add_option("--max-size", flags.max_size, "Past this size, the oldest runs and results go")
      ->type_name("SIZE");
}

Expected<uint64_t> ParseSizeLimit(std::string_view text) {
  if (text == "none") return 0;
  // Whoever writes 20 does not mean bytes, and must not lose every run.
  if (double number = 0; absl::SimpleAtod(text, &number)) {
    return Invalid("'{}' is not a size with a unit, such as 20GiB, or 'none'", text);
  }
  return ParseSize(text);
}

Expected<uint64_t> ParseRunCount(std::string_view text) {
  if (uint64_t count = 0; absl::SimpleAtoi(text, &count)) return count;
  return Invalid("'{}' is not a number of runs", text);
}

Expected<std::chrono::milliseconds> ParseAge(std::string_view text) {
  static const RE2 in_days(R"((\d{1,6}) *(?:d|days?))");
  const std::string spelled = absl::AsciiStrToLower(absl::StripAsciiWhitespace(text));
  if (spelled == "forever") return kForever;
  if (spelled == "0" || spelled == "0s") return std::chrono::milliseconds(0);
  if (int days = 0; RE2::FullMatch(spelled, in_days, &days)) {
    return std::min<std::chrono::milliseconds>(std::chrono::days(days), kForever);
  }
  // Whoever writes 30 means days, and must not lose all but half a minute's runs.
  double number = 0;
  Expected<std::chrono::milliseconds> age = ParseDuration(spelled);
  if (age && !absl::SimpleAtod(spelled, &number)) return age;
  return Invalid("'{}' is not an age with a unit, such as 30d or 12h, or 'forever'", text);
}

}  // namespace opgrid
