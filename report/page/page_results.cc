#include "report/page/page_results.h"

#include <algorithm>
#include <cstdlib>
#include <format>
#include <functional>
#include <ranges>
#include <string_view>
#include <tuple>
#include <unordered_set>
#include <utility>

#include "report/analysis/cost.h"
#include "report/json/json_fields.h"
#include "report/json/result_json.h"
#include "shared/base/text.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

using Json = nlohmann::ordered_json;

/// Stands for the digest of every log that the page does not hold.
constexpr std::string_view kLogElsewhere = "elsewhere";

/// Every result that the page can show, those that a reader is likeliest to open first.
std::vector<const v1::Result*> SortByInterest(const Grid& grid) {
  using Interest = std::tuple<bool, bool, bool, bool>;
  std::vector<std::pair<Interest, const v1::Result*>> cells;
  for (const v1::Column* column : std::views::reverse(grid.columns)) {
    for (const Grid::Row& row : grid.rows) {
      const v1::Result* result = ResultOf(*column, row.subject);
      if (result == nullptr) continue;
      const Interest interest = {result->verdict() != v1::VERDICT_PASS,
                                 grid.since_baseline.Find(row.subject, *column) != nullptr,
                                 grid.since_last_version.Find(row.subject, *column) != nullptr,
                                 IsFinding(result->verdict())};
      cells.emplace_back(interest, result);
      if (result->has_as_written()) cells.emplace_back(interest, &result->as_written());
      if (result->has_converted()) cells.emplace_back(interest, &result->converted());
      if (result->has_simulator()) cells.emplace_back(interest, &result->simulator());
    }
  }
  std::ranges::stable_sort(cells, std::greater(), [](const auto& cell) { return cell.first; });
  return std::ranges::to<std::vector>(std::views::values(cells));
}

Json PlotJson(const v1::ErrorProfile& profile) {
  // A picture needs fewer digits than a double has.
  const auto rounded = [](double number) {
    return NumberJson(std::strtod(std::format("{:.6g}", number).c_str(), nullptr));
  };
  Json plot = {{"step", profile.step()}, {"stretches", Json::array()}, {"axes", Json::array()}};
  for (const v1::ErrorStretch& stretch : profile.stretches()) {
    plot["stretches"].push_back({stretch.element(), rounded(stretch.expected()),
                                 rounded(stretch.actual()), rounded(stretch.error()),
                                 rounded(stretch.allowed()), stretch.wrong()});
  }
  for (const v1::ErrorAxis& axis : profile.axes()) {
    plot["axes"].push_back({{"step", axis.step()}, {"wrong", ListJson(axis.wrong())}});
  }
  return plot;
}

}  // namespace

PageResults::PageResults(const Grid& grid, const LogSource& source) {
  std::vector<std::string> digests;
  std::unordered_set<std::string_view> seen = {""};
  size_t plots = 0;
  for (const v1::Result* result : SortByInterest(grid)) {
    if (seen.insert(result->log()).second) digests.push_back(result->log());
    if (!result->profile().stretches().empty() && ++plots <= kMostPlots) plotted_.insert(result);
  }
  HoldLogs(digests, source);
  if (plots > kMostPlots) {
    omissions_.push_back(std::format("Only {} of {} mismatches have a plot.", kMostPlots, plots));
  }
}

size_t PageResults::IndexOf(const Grid::Row& row, const v1::Column& column) {
  const auto hold = [&](std::string key, const auto& make_json) {
    const auto [index, is_new] = indices_.try_emplace(std::move(key), results_.size());
    if (is_new) results_.push_back(make_json());
    return index->second;
  };
  const v1::Result* result = ResultOf(column, row.subject);
  if (result == nullptr) {
    Json absent = {{"verdict", row.IsUnusable() ? "unusable" : "pending"},
                   {"message", row.IsUnusable() ? row.model->unusable() : ""}};
    return hold(absent.dump(-1, ' ', false, Json::error_handler_t::replace),
                [&] { return absent; });
  }
  const v1::Result trimmed = Trim(*result);
  return hold(trimmed.SerializeAsString(),
              [&] { return ResultJson(trimmed, std::bind_front(&PageResults::Edit, this)); });
}

void PageResults::HoldLogs(const std::vector<std::string>& digests, const LogSource& source) {
  const LogExcerpts excerpts = LogExcerpts::Fetch(digests, source);
  for (const auto& [digest, excerpt] : excerpts.by_digest) {
    log_indices_[digest] = static_cast<int>(logs_.size());
    logs_.push_back({{"text", excerpt.text}, {"is_cut", excerpt.is_cut}});
  }
  if (logs_.size() == digests.size()) return;
  std::string omission = std::format("This file holds {} of the run's {}.", logs_.size(),
                                     Count(digests.size(), "log"));
  if (excerpts.gone > 0) omission += std::format(" The farm no longer has {}.", excerpts.gone);
  if (!excerpts.failure.empty()) omission += " Fetching them failed: " + excerpts.failure;
  omissions_.push_back(omission);
}

v1::Result PageResults::Trim(const v1::Result& result) const {
  v1::Result trimmed = result;
  trimmed.set_checked(CheckedOf(result));
  trimmed.clear_seconds();
  trimmed.clear_outputs();
  trimmed.clear_kept();
  if (result.verdict() == v1::VERDICT_PASS) trimmed.clear_figures();
  if (!result.log().empty() && !log_indices_.contains(result.log())) trimmed.set_log(kLogElsewhere);
  // The stretches stay, as the worst elements are among them.
  if (result.has_profile() && !plotted_.contains(&result)) trimmed.mutable_profile()->clear_step();
  if (result.has_culprit()) trimmed.mutable_culprit()->clear_result();
  if (result.has_as_written()) *trimmed.mutable_as_written() = Trim(result.as_written());
  if (result.has_converted()) *trimmed.mutable_converted() = Trim(result.converted());
  if (result.has_simulator()) *trimmed.mutable_simulator() = Trim(result.simulator());
  return trimmed;
}

void PageResults::Edit(const v1::Result& result, Json& json) const {
  json.erase("seconds");
  SetUnlessEmpty(json, "time", DescribeTime(result));
  if (!result.log().empty()) {
    json["log"] = result.log() == kLogElsewhere ? -1 : log_indices_.at(result.log());
  }
  if (result.profile().step() > 0) json["plot"] = PlotJson(result.profile());
}

}  // namespace opgrid
