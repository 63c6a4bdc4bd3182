#include "shared/results/symptom.h"

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include <algorithm>
#include <format>
#include <vector>

#include "shared/base/text.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

/// Printable leaves no control character in a message.
constexpr std::string_view kAnyName = "\x01";

bool Covers(const std::string& symptom, const std::string& other) {
  if (!symptom.contains(kAnyName)) return false;
  const std::string pattern =
      absl::StrReplaceAll(RE2::QuoteMeta(symptom), {{RE2::QuoteMeta(kAnyName), R"(\S*)"}});
  return RE2::FullMatch(other, RE2(pattern, RE2::Quiet));
}

std::string GistOfLine(std::string_view line) {
  static const RE2 name(R"((node|input|output|constant|value|graph|glue)_\d+)");
  static const RE2 status(R"((status|signal) (\d+))");
  static const RE2 address_or_scratch_file(R"(0x[[:xdigit:]]+|/tmp/[^\s'"]+)");
  // Digits after a letter are part of a word, as in float16.
  static const RE2 number(R"((^|[^[:alnum:]])-?\d+([.x]\d+)*(e[-+]?\d+)?)");
  static const RE2 list(R"(#(,? ?#)+)");
  std::string text = Printable(line);
  RE2::GlobalReplace(&text, name, kAnyName);
  RE2::GlobalReplace(&text, status, R"(\1\2)");
  RE2::GlobalReplace(&text, address_or_scratch_file, "#");
  RE2::GlobalReplace(&text, number, R"(\1#)");
  RE2::GlobalReplace(&text, list, "#");
  return text;
}

}  // namespace

std::string WithoutParticulars(std::string_view message) {
  std::vector<std::string_view> lines = absl::StrSplit(message, '\n');
  if (lines.size() > 1 && lines.back().ends_with("…")) lines.pop_back();
  std::vector<std::string> gists;
  for (const std::string_view line : lines) {
    std::string gist = GistOfLine(line);
    if (!std::ranges::contains(gists, gist)) gists.push_back(std::move(gist));
  }
  return Join(gists, " ");
}

std::string WithoutShapes(std::string message) {
  static const RE2 shape(R"([\[(][-\d\s,x?]*[\])])");
  RE2::GlobalReplace(&message, shape, "#");
  return WithoutParticulars(message);
}

std::string Symptom(const v1::Result& result) {
  const bool has_wrong_outputs = !result.outputs().empty();
  return std::format("{} at {}: {}", WordFor(result.verdict()), WordFor(result.stage()),
                     has_wrong_outputs ? "" : WithoutParticulars(result.message()));
}

bool FailAlike(const v1::Result& a, const v1::Result& b) {
  if (!IsFinding(a.verdict()) || a.verdict() != b.verdict() || a.stage() != b.stage()) return false;
  const std::string first = Symptom(a);
  const std::string second = Symptom(b);
  return first == second || Covers(first, second) || Covers(second, first);
}

bool IsUnlikeRounding(v1::Damage damage) {
  return damage == v1::DAMAGE_GAIN || damage == v1::DAMAGE_SHIFTED || damage == v1::DAMAGE_SWAPPED;
}

}  // namespace opgrid
