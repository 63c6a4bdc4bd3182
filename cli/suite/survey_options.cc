#include "cli/suite/survey_options.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <set>
#include <string>

#include "shared/base/text.h"
#include "shared/results/verdict.h"

namespace opgrid {

Expected<v1::SurveyRequest::Depth> ParseDepth(std::string_view word) {
  const auto depth =
      FromWord<v1::SurveyRequest::Depth>(absl::AsciiStrToLower(absl::StripAsciiWhitespace(word)));
  if (!depth) return Invalid("'{}' is not quick or full", Printable(word));
  return *depth;
}

Expected<> AddSurveyOps(std::string_view names, v1::SurveyRequest& request) {
  std::set<std::string> ops =
      absl::StrSplit(ValidUtf8(names), absl::ByAnyChar(", \t\r\n"), absl::SkipEmpty());
  // A script's unset variable must not start a survey of everything.
  if (ops.empty()) return Invalid("it names no operator");
  ops.insert_range(request.ops());
  request.mutable_ops()->Assign(ops.begin(), ops.end());
  return {};
}

}  // namespace opgrid
