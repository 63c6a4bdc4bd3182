#include "shared/base/text.h"

#include <absl/strings/str_split.h>
#include <boost/nowide/utf/convert.hpp>
#include <re2/re2.h>

#include <algorithm>

namespace opgrid {
namespace {

bool StartsCharacter(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80U; }

}  // namespace

std::string ValidUtf8(std::string_view bytes) {
  return boost::nowide::utf::convert_string<char>(bytes.data(), bytes.data() + bytes.size());
}

std::string Printable(std::string_view bytes) {
  static const RE2 colour_code(R"(\x1b\[[0-9;]*m)");
  // Also what breaks a line or reorders it, and the two code points that XML cannot hold.
  static const RE2 control(
      R"([\p{Cc}\x{61C}\x{200E}\x{200F}\x{2028}-\x{202E}\x{2066}-\x{2069}\x{FFFE}\x{FFFF}])");
  std::string text = ValidUtf8(bytes);
  RE2::GlobalReplace(&text, colour_code, "");
  RE2::GlobalReplace(&text, control, " ");
  return text;
}

std::string Shorten(std::string_view text, size_t limit) {
  if (CountCharacters(text) <= limit) return std::string(text);
  size_t seen = 0;
  const auto* const end = std::ranges::find_if(
      text, [&](char byte) { return StartsCharacter(byte) && ++seen >= limit; });
  return std::string(text.begin(), end) + "…";
}

std::string Wrap(std::string_view label, std::string_view text, size_t width) {
  std::string wrapped(label);
  size_t column = label.size();
  for (const std::string_view word : absl::StrSplit(text, ' ', absl::SkipEmpty())) {
    const size_t length = CountCharacters(word);
    if (column > label.size() && column + 1 + length > width) {
      wrapped.append("\n").append(label.size(), ' ');
      column = label.size();
    }
    if (column > label.size()) {
      wrapped += ' ';
      ++column;
    }
    wrapped += word;
    column += length;
  }
  return wrapped + '\n';
}

size_t CountCharacters(std::string_view text) {
  return std::ranges::count_if(text, StartsCharacter);
}

std::string Count(size_t number, std::string_view noun) {
  return std::format("{} {}{}", number, noun, number == 1 ? "" : "s");
}

}  // namespace opgrid
