#include "coordinator/web/parts.h"

#include <google/protobuf/util/time_util.h>

#include <map>

#include "coordinator/web/addresses.h"
#include "report/page/html_report.h"
#include "report/page/page_files.h"
#include "shared/base/lists.h"
#include "shared/base/text.h"

namespace opgrid {
namespace {

constexpr std::string_view kSiteStyle =
#include "site_style.inc"
    ;

Html Cells(const HtmlRow& row, bool is_heading) {
  Html cells;
  for (const Html& cell : row) {
    cells += is_heading ? Html::Of("<th>{}</th>", cell) : Html::Of("<td>{}</td>", cell);
  }
  return Html::Of("<tr>{}</tr>\n", cells);
}

}  // namespace

HttpResponse Document(std::string_view title, const Html& body, std::chrono::seconds refresh) {
  static const std::string style = std::format("{}{}", kBaseStyle, kSiteStyle);
  static const std::string style_hash = PolicyHash(style);
  const Html head = Html::Of(
      R"(<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src '{}'; img-src data:; base-uri 'none'; form-action 'self'">
<meta name="viewport" content="width=device-width, initial-scale=1">{}
<title>{} · opgrid</title>
<link rel="icon" href="data:,">)",
      style_hash,
      refresh.count() == 0
          ? Html()
          : Html::Of(R"(<meta http-equiv="refresh" content="{}">)", refresh.count()),
      title);
  const Html main = Html::Of(
      R"(<main><header class="masthead"><strong>opgrid</strong>{}</header><h1>{}</h1>{}</main>)",
      Navigation(), title, body);
  return HttpResponse::Of(
      200, HttpResponse::kHtml,
      std::format("<!doctype html>\n<html lang=\"en\"><head>{}<style>{}</style></head>\n<body>{}"
                  "</body></html>\n",
                  head.markup(), style, main.markup()));
}

Html Navigation(const v1::Run* run) {
  Html links = Html::Of("{}{}", Link("/", "Runs"), Link("/farm", "Farm"));
  if (run == nullptr) return Html::Of("<nav>{}{}</nav>", links, Link("/compare", "Compare"));
  links += Link(ComparisonPath("", run->id()), "Compare");
  if (!run->suite().empty()) links += Link(SuitePath(run->suite()), "History");
  links += Link(RunPath(run->id()) + ".json", "JSON");
  return Html::Of(R"(<nav id="navigation" data-logs="{}/log">{}</nav>)", RunPath(run->id()), links);
}

Html HtmlTable(const HtmlRow& titles, const std::vector<HtmlRow>& rows, std::string_view if_empty) {
  if (rows.empty()) return Html::Of(R"(<p class="faint">{}</p>)", if_empty);
  Html body;
  for (const HtmlRow& row : rows) body += Cells(row, /*is_heading=*/false);
  return Html::Of(
      R"(<div class="card table"><table><thead>{}</thead><tbody>{}</tbody></table></div>)",
      Cells(titles, /*is_heading=*/true), body);
}

Html Link(std::string_view address, const Html& content) {
  return Html::Of(R"(<a href="{}">{}</a>)", address, content);
}

Html RunLink(const v1::Run& run) {
  return Link(RunPath(run.id()), Html::Of("<code>{}</code>", run.id()));
}

Html SuiteLink(const std::string& suite) { return Link(SuitePath(suite), suite); }

Html Mark(std::string_view tone, std::string_view text) {
  static const std::map<std::string_view, std::string_view> symbols = {
      {"good", "✓"},     {"clean", "✓"},      {"bad", "✕"},    {"failing", "✕"},
      {"doubtful", "!"}, {"incomplete", "!"}, {"neutral", "·"}};
  return Html::Of(R"(<span class="mark {}" data-symbol="{}">{}</span>)", tone, symbols.at(tone),
                  text);
}

Html Aside(std::string_view text) {
  return text.empty() ? Html() : Html::Of("<small>{}</small>", text);
}

Html Time(const google::protobuf::Timestamp& time) {
  const std::chrono::sys_seconds point{std::chrono::seconds(time.seconds())};
  return Html::Of("<time>{}</time>", std::format("{:%F %R} UTC", point));
}

std::string Elapsed(int64_t seconds) {
  if (seconds < 60) return std::format("{} s", std::max<int64_t>(seconds, 0));
  if (seconds < 3600) return std::format("{} min {} s", seconds / 60, seconds % 60);
  return std::format("{} h {} min", seconds / 3600, seconds / 60 % 60);
}

std::string Elapsed(const v1::Run& run) {
  using google::protobuf::util::TimeUtil;
  const auto end = run.has_ended() ? run.ended() : TimeUtil::GetCurrentTime();
  return Elapsed(TimeUtil::DurationToSeconds(end - run.submitted()));
}

std::string DescribeModels(const v1::Run& run) {
  std::vector<std::string> names;
  if (run.has_survey()) names.emplace_back("survey");
  for (const std::string& model : run.models()) names.push_back(Shorten(model, 60));
  return JoinFirst(names, 3);
}

Html ProgressBar(uint64_t done, uint64_t jobs) {
  return Html::Of(R"(<progress value="{}" max="{}"></progress>{} of {})", done,
                  std::max<uint64_t>(jobs, 1), done, Count(jobs, "job"));
}

}  // namespace opgrid
