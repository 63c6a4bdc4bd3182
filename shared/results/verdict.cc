#include "shared/results/verdict.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>

#include "shared/base/text.h"

namespace opgrid {
namespace {

constexpr size_t kLongestMessage = 4000;

}  // namespace

bool IsFinding(v1::Verdict verdict) {
  return Severity(verdict) >= Severity(v1::VERDICT_UNSUPPORTED);
}

bool Works(v1::Verdict verdict) {
  return verdict == v1::VERDICT_PASS || verdict == v1::VERDICT_FALLBACK;
}

bool IsJudged(v1::Verdict verdict) { return Works(verdict) || IsFinding(verdict); }

bool IsShownToWork(const v1::Result& result) {
  return Works(result.verdict()) && CheckedOf(result) == v1::CHECKED_VALUES;
}

bool IsUnchecked(const v1::Result& result) {
  return Works(result.verdict()) && !IsShownToWork(result);
}

v1::Checked CheckedOf(const v1::Result& result) {
  if (result.checked() != v1::CHECKED_UNSPECIFIED) return result.checked();
  if (result.has_figures()) return v1::CHECKED_VALUES;
  const bool was_compared =
      result.stage() == v1::STAGE_COMPARE && result.verdict() != v1::VERDICT_INCONCLUSIVE;
  return was_compared ? v1::CHECKED_SHAPE : v1::CHECKED_NOTHING;
}

const v1::Result& ResultOfNodes(const v1::Result& whole) {
  return whole.has_converted() ? whole.converted() : whole;
}

std::optional<double> RelativeErrorOf(const v1::Result& result) {
  const auto found = result.measures().find(kErrorMeasure);
  return found == result.measures().end() ? std::nullopt : std::optional(found->second);
}

int Severity(v1::Verdict verdict) {
  // A silently wrong answer is worse than any loud failure.
  constexpr std::array kOrder = {
      v1::VERDICT_UNSPECIFIED,  v1::VERDICT_PASS,  v1::VERDICT_FALLBACK,
      v1::VERDICT_INCONCLUSIVE, v1::VERDICT_ERROR, v1::VERDICT_UNSUPPORTED,
      v1::VERDICT_TIMEOUT,      v1::VERDICT_CRASH, v1::VERDICT_MISMATCH};
  return static_cast<int>(std::ranges::find(kOrder, verdict) - kOrder.begin());
}

bool IsReusable(const v1::Result& result) {
  return result.verdict() != v1::VERDICT_ERROR && result.verdict() != v1::VERDICT_TIMEOUT &&
         !result.flaky() && !result.transient();
}

v1::Result MakeResult(v1::Verdict verdict, std::string_view message) {
  v1::Result result;
  result.set_verdict(verdict);
  result.set_via(v1::VIA_ALONE);
  result.set_message(Shorten(ValidUtf8(message), kLongestMessage));
  return result;
}

bool IsFinal(v1::RunState state) { return state >= v1::RUN_STATE_FINISHED; }

size_t CountCells(const v1::Report& report, bool (*counts)(v1::Verdict)) {
  size_t count = 0;
  for (const v1::Column& column : report.columns()) {
    for (const auto* cells : {&column.cases(), &column.models()}) {
      for (const auto& [name, result] : *cells) count += counts(result.verdict()) ? 1 : 0;
    }
  }
  return count;
}

std::string EnumWord(const google::protobuf::EnumDescriptor& type, int number) {
  const auto* value = type.FindValueByNumber(number);
  if (value == nullptr || number == 0) return "";
  const size_t prefix = type.value(0)->name().size() - std::string_view("UNSPECIFIED").size();
  return absl::AsciiStrToLower(value->name().substr(prefix));
}

std::optional<int> EnumNumber(const google::protobuf::EnumDescriptor& type, std::string_view word) {
  for (int index = 1; index < type.value_count(); ++index) {
    const int number = type.value(index)->number();
    if (EnumWord(type, number) == word) return number;
  }
  return std::nullopt;
}

}  // namespace opgrid
