#include <algorithm>
#include <map>
#include <ranges>
#include <span>

#include "coordinator/web/addresses.h"
#include "coordinator/web/pages.h"
#include "coordinator/web/parts.h"
#include "report/analysis/cost.h"
#include "report/analysis/families.h"
#include "report/analysis/model_answers.h"
#include "report/analysis/overview.h"
#include "shared/results/verdict.h"
#include "shared/toolchain_id/toolchain_id.h"

namespace opgrid {
namespace {

constexpr size_t kNightsPerPage = 14;
constexpr size_t kMostHistoryRows = 2000;

/// Newest first. It has one more than a page shows, if there are more.
Expected<std::vector<StoredRun>> FindNights(Farm& farm, const std::string& suite,
                                            std::string before) {
  constexpr size_t kRunsPerCall = 200;
  std::vector<StoredRun> nights;
  while (true) {
    std::vector<StoredRun> runs = TRY(farm.runs.LoadBefore(before, kRunsPerCall));
    if (runs.empty()) return nights;
    before = runs.back().run.id();
    for (StoredRun& stored : runs) {
      if (stored.run.suite() == suite) nights.push_back(std::move(stored));
      if (nights.size() > kNightsPerPage) return nights;
    }
  }
}

std::string_view ToneOf(const ModelAnswer& answer) {
  if (answer.kind == ModelAnswer::Kind::kNo) return "bad";
  const bool is_good =
      answer.kind == ModelAnswer::Kind::kYes && answer.result->verdict() == v1::VERDICT_PASS;
  return is_good ? "good" : "doubtful";
}

Html HistoryCell(const std::string& run, const ModelAnswer& answer) {
  Html cell = Link(ModelCellPath(run, answer.model->name(), answer.column->toolchain()),
                   Mark(ToneOf(answer), answer.Detail()));
  if (const std::string error = answer.Error(); !error.empty()) cell += Aside("error " + error);
  if (const std::string nodes = answer.OnCpu(); !nodes.empty())
    cell += Aside(nodes + " on the CPU");
  cell += Aside(LabelTime(ResultOfNodes(*answer.result)));
  return cell;
}

/// Each model on each toolchain, night by night.
class ModelHistory {
 public:
  void Add(const v1::Report& report) {
    const v1::Run& run = report.run();
    const size_t night = titles_.size();
    titles_.push_back(Link(RunPath(run.id()), Time(run.submitted())));
    for (const v1::Model& model : report.plan().models()) {
      for (const v1::Column& column : report.columns()) {
        const Key key(model.name(), column.toolchain());
        if (rows_.size() == kMostHistoryRows && !rows_.contains(key)) {
          is_cut_ = true;
          continue;
        }
        HtmlRow& row = rows_.try_emplace(key, HtmlRow{key.first, key.second}).first->second;
        row.resize(night, "-");
        row.push_back(model.unusable().empty() ? HistoryCell(run.id(), AnswerFor(model, column))
                                               : Mark("doubtful", "unusable"));
      }
    }
  }

  Html Render() const {
    if (rows_.empty()) return {};
    std::vector<Key> keys(std::from_range, std::views::keys(rows_));
    std::ranges::stable_sort(keys, VersionLess,
                             [](const Key& key) { return VersionOf(key.second); });
    std::ranges::stable_sort(keys, {},
                             [](const Key& key) { return Key(key.first, FamilyName(key.second)); });
    std::vector<HtmlRow> rows;
    rows.reserve(keys.size());
    for (const Key& key : keys) rows.push_back(rows_.at(key));
    for (HtmlRow& row : rows) row.resize(titles_.size(), "-");
    return Html::Of("<h2>Models</h2>{}{}", HtmlTable(titles_, rows, ""),
                    is_cut_ ? Html::Of("<p>Only {} rows are shown. Each run's report has all.</p>",
                                       kMostHistoryRows)
                            : Html());
  }

 private:
  /// A model and a toolchain.
  using Key = std::pair<std::string, std::string>;

  HtmlRow titles_ = {"Model", "Toolchain"};
  std::map<Key, HtmlRow> rows_;
  bool is_cut_ = false;
};

/// A suite may be run for one toolchain after another, and an incomplete night hides regressions.
Html ComparisonLink(const v1::Run& run, std::span<const StoredRun> earlier) {
  const auto family = [](const v1::ToolchainProgress& each) {
    return FamilyName(each.toolchain());
  };
  const auto before = std::ranges::find_if(earlier, [&](const StoredRun& night) {
    return night.run.complete() && std::ranges::any_of(run.toolchains(), [&](const auto& each) {
             return std::ranges::contains(night.run.toolchains(), family(each), family);
           });
  });
  if (!run.has_ended() || before == earlier.end()) return {};
  return Link(ComparisonPath(before->run.id(), run.id()), "with the complete night before");
}

/// Also adds the night to the history.
Html ReadNight(Farm& farm, const StoredRun& night, ModelHistory& history) {
  if (!night.run.has_ended()) return Mark("neutral", "in progress");
  const Expected<v1::Report> report = ReportForPage(farm, night);
  if (!report) return Html::Of("{} {}", Mark("doubtful", "not shown:"), report.error().message);
  history.Add(*report);
  const Headline headline = HeadlineOf(Grid(*report));
  return Html::Of(R"({}<p class="faint">{}</p>)", Mark(headline.look, headline.title),
                  headline.extent);
}

}  // namespace

Expected<HttpResponse> SuitePage(const PageContext& context, const std::string& suite) {
  const std::vector<StoredRun> nights =
      TRY(FindNights(context.farm, suite, context.request.Parameter("before")));
  if (nights.empty() || suite.empty()) return NotFound("there is no run of the suite '{}'", suite);

  ModelHistory history;
  std::vector<HtmlRow> rows;
  for (size_t index = 0; index < std::min(nights.size(), kNightsPerPage); ++index) {
    const v1::Run& run = nights[index].run;
    rows.push_back({Time(run.submitted()), RunLink(run),
                    ReadNight(context.farm, nights[index], history),
                    ComparisonLink(run, std::span(nights).subspan(index + 1))});
  }
  Html body =
      Html::Of("<h2>Nights</h2>{}{}",
               HtmlTable({"Submitted", "Run", "Outcome", "Compare"}, rows, ""), history.Render());
  if (nights.size() > kNightsPerPage) {
    const std::string older = SuitePath(suite) + "?before=" + nights[kNightsPerPage - 1].run.id();
    body += Html::Of("<p>{}</p>", Link(older, "Older nights"));
  }
  return Document("Suite " + suite, body);
}

}  // namespace opgrid
