#include "report/page/html_report.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <absl/time/time.h>
#include <nlohmann/json.hpp>

#include <format>
#include <tuple>
#include <vector>

#include "report/analysis/outcome.h"
#include "report/analysis/overview.h"
#include "report/formats/escaping.h"
#include "report/page/page_data.h"
#include "report/page/page_files.h"
#include "report/page/publishing.h"
#include "shared/base/digest.h"
#include "shared/base/text.h"

namespace opgrid {
namespace {

/// Done to the whole document, so that no field can be forgotten.
void MakeStringsPrintable(nlohmann::ordered_json& json) {
  if (json.is_string()) json = PrintableLines(json.get_ref<const std::string&>());
  if (!json.is_structured()) return;
  for (nlohmann::ordered_json& member : json) MakeStringsPrintable(member);
}

/// Without a "<", nothing can end the element or open a comment in it.
std::string DataElementText(nlohmann::ordered_json data) {
  MakeStringsPrintable(data);
  return absl::StrReplaceAll(data.dump(), {{"<", "\\u003c"}});
}

std::string Byline(const v1::Run& run) {
  std::vector<std::string> parts;
  if (!run.suite().empty()) parts.push_back(run.suite());
  parts.push_back("run " + run.id());
  parts.push_back(absl::FormatTime(
      "%Y-%m-%d %H:%M UTC", absl::FromUnixSeconds(run.submitted().seconds()), absl::UTCTimeZone()));
  if (!run.baseline().empty()) parts.push_back("baseline " + run.baseline());
  return Join(parts, " · ");
}

std::string FillPage(const Grid& grid, std::string_view server, const LogSource& logs,
                     std::string_view navigation) {
  const Headline headline = HeadlineOf(grid);
  std::string gaps;
  for (const std::string& gap : ListGaps(grid.report)) {
    gaps += std::format("<li>{}</li>", EscapeMarkup(gap));
  }
  // This is one pass, so text that looks like a placeholder stays text.
  return absl::StrReplaceAll(kPageMarkup,
                             {{"{{run}}", EscapeMarkup(grid.report.run().id())},
                              {"{{byline}}", EscapeMarkup(Byline(grid.report.run()))},
                              {"{{navigation}}", navigation},
                              {"{{status}}", headline.look},
                              {"{{headline}}", headline.title},
                              {"{{extent}}", headline.extent},
                              {"{{gaps}}", gaps},
                              {"{{data}}", DataElementText(PageData(grid, server, logs))},
                              {"{{style}}", kPageStyle},
                              {"{{style_hash}}", PolicyHash(kPageStyle)},
                              {"{{script}}", kPageScript},
                              {"{{script_hash}}", PolicyHash(kPageScript)}});
}

}  // namespace

std::string RenderHtml(const Grid& grid, std::string_view server, const LogSource& logs,
                       std::string_view navigation) {
  const v1::Run& run = grid.report.run();
  const bool has_models = !run.models().empty() || !grid.report.plan().models().empty();
  if (has_models || !run.has_survey()) return FillPage(grid, server, logs, navigation);
  const v1::Report published = WithPublicRemarks(grid.report);
  return FillPage(Grid(published), /*server=*/"", logs, navigation);
}

std::string PolicyHash(std::string_view content) {
  std::string digest;
  std::ignore = absl::HexStringToBytes(DigestOf(content), &digest);
  return "sha256-" + absl::Base64Escape(digest);
}

}  // namespace opgrid
