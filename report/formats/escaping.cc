#include "report/formats/escaping.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <re2/re2.h>

#include <format>
#include <vector>

#include "shared/base/text.h"

namespace opgrid {

std::string PrintableLines(std::string_view bytes) {
  std::vector<std::string> lines;
  for (const std::string_view line : absl::StrSplit(bytes, '\n')) {
    lines.push_back(Printable(absl::StripSuffix(line, "\r")));
  }
  return Join(lines, "\n");
}

std::string EscapeMarkup(std::string_view bytes) {
  return absl::StrReplaceAll(PrintableLines(bytes),
                             {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}});
}

std::string CodeSpan(std::string_view bytes) {
  std::string text = Printable(bytes);
  absl::StripAsciiWhitespace(&text);
  if (text.empty()) return "";
  std::string fence = "`";
  while (text.contains(fence)) fence += '`';
  // A reader drops one space on each side.
  return std::format("{0}{1}{2}{1}{0}", fence, fence.size() > 1 ? " " : "", text);
}

std::string CsvField(std::string_view bytes) {
  // Excel's limit is 32,767 UTF-16 units, of which a character takes one or two.
  constexpr size_t kLongestField = 16'000;
  // Where the list separator is ";", a spreadsheet begins a cell after each one.
  static const RE2 formula(R"((^|;)([\s"]*[-=+@＝＋－＠]))");
  std::string text = Printable(bytes);
  RE2::GlobalReplace(&text, formula, R"(\1'\2)");
  text = Shorten(text, kLongestField);
  if (text.find_first_of("\",") == std::string::npos) return text;
  return std::format("\"{}\"", absl::StrReplaceAll(text, {{"\"", "\"\""}}));
}

std::string ShellWord(std::string_view bytes) {
  static const RE2 plain(R"([\w@%+:,./-]+)");
  if (RE2::FullMatch(bytes, plain)) return std::string(bytes);
  if (Printable(bytes) != bytes) return std::format("$'{}'", absl::CEscape(bytes));
  return std::format("'{}'", absl::StrReplaceAll(bytes, {{"'", R"('\'')"}}));
}

}  // namespace opgrid
