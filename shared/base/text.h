#pragma once

#include <format>
#include <ranges>
#include <string>
#include <string_view>

namespace opgrid {

/// Replaces what is not UTF-8, which protobuf strings and JSON cannot hold, with U+FFFD.
std::string ValidUtf8(std::string_view bytes);

/// One line that cannot drive a terminal: colour codes go, other control characters become spaces.
std::string Printable(std::string_view bytes);

/// At most `limit` characters of UTF-8, ending in "…" if any were cut.
std::string Shorten(std::string_view text, size_t limit);

/// Lines of at most `width` characters, broken between words where possible. The first begins with
/// `label`, and the others are indented as far.
std::string Wrap(std::string_view label, std::string_view text, size_t width);

size_t CountCharacters(std::string_view text);

/// "1 case", "2 cases".
std::string Count(size_t number, std::string_view noun);

template <std::ranges::input_range Range>
std::string Join(Range&& items, std::string_view separator = ", ") {
  std::string joined;
  std::string_view before;
  for (const auto& item : items) {
    std::format_to(std::back_inserter(joined), "{}{}", before, item);
    before = separator;
  }
  return joined;
}

}  // namespace opgrid
