#include "report/page/publishing.h"

#include <re2/re2.h>

#include <format>

#include "report/formats/escaping.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

constexpr std::string_view kReasonElsewhere = "'opgrid report' gives the reason";

}  // namespace

std::string WithoutPlaces(std::string_view text) {
  static const std::string start = R"re((^|[^\w/]|-[A-Z]))re";
  static const std::string name = R"re([^\s/'"`:;,()<>\[\]]+)re";
  // A folder's name may have a space, as a user's often does.
  static const std::string folder = std::format("(?:{0}(?: {0})?/+)", name);
  static const RE2 url(R"re(\b[a-z][a-z0-9+]*://[^\s'"`<>)]+)re");
  // Four numbers without a port may be a version, but not with these at the start.
  static const RE2 address(R"(\b(?:\d{1,3}(?:\.\d{1,3}){3}:\d+|(?:10|\d{3})(?:\.\d{1,3}){3})\b)");
  static const RE2 file(
      std::format(R"({}/+{}{{2,}}([\w.+-]+\.[a-z]{{1,4}}(?:\.\d+)*)($|[^\w./-]))", start, folder));
  // The last part of any other path may be a user's name.
  static const RE2 path(std::format("{}/+{}+(?:{})?", start, folder, name));
  std::string shown = PrintableLines(text);
  RE2::GlobalReplace(&shown, url, "…");
  RE2::GlobalReplace(&shown, address, "…");
  RE2::GlobalReplace(&shown, file, R"(\1…/\2\3)");
  RE2::GlobalReplace(&shown, path, R"(\1…)");
  return shown;
}

std::string PublicMessage(v1::Verdict verdict, std::string_view message) {
  if (verdict != v1::VERDICT_ERROR) return WithoutPlaces(message);
  return std::format("it was not tested; {}", kReasonElsewhere);
}

v1::Report WithPublicRemarks(v1::Report report) {
  v1::Run& run = *report.mutable_run();
  if (!run.failure().empty()) {
    run.set_failure(
        std::format("the run ended as '{}'; {}", WordFor(run.state()), kReasonElsewhere));
  }
  for (std::string& note : *run.mutable_notes()) note = WithoutPlaces(note);
  for (v1::ToolchainProgress& progress : *run.mutable_toolchains()) {
    if (progress.disagreement().empty()) continue;
    progress.set_disagreement(
        std::format("the workers had different installations of {}", progress.toolchain()));
  }
  const std::string untested = run.state() == v1::RUN_STATE_CANCELLED
                                   ? "the run was cancelled"
                                   : PublicMessage(v1::VERDICT_ERROR, "");
  for (v1::Column& column : *report.mutable_columns()) {
    for (auto& [id, result] : *column.mutable_cases()) {
      if (result.verdict() == v1::VERDICT_ERROR) result.set_message(untested);
    }
  }
  if (!report.comparison().missing_models().empty()) {
    const std::string& model = report.comparison().missing_models(0);
    google::protobuf::erase_if(*report.mutable_comparison()->mutable_notes(),
                               [&](std::string_view note) { return note.contains(model); });
  }
  return report;
}

}  // namespace opgrid
