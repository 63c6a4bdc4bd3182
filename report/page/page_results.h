#pragma once

#include <nlohmann/json.hpp>

#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "report/analysis/grid.h"
#include "report/page/log_excerpts.h"

namespace opgrid {

/// The results that the HTML page holds. Most cells are alike but for their times and logs, so each
/// distinct result is held once, and only the cells that matter most get a log or a plot.
class PageResults {
 public:
  static constexpr size_t kMostPlots = 1000;

  PageResults(const Grid& grid, const LogSource& source);

  /// The cell's place in `results()`.
  size_t IndexOf(const Grid::Row& row, const v1::Column& column);

  const nlohmann::ordered_json& results() const { return results_; }
  const nlohmann::ordered_json& logs() const { return logs_; }
  /// What the page lacks, a sentence each.
  const std::vector<std::string>& omissions() const { return omissions_; }

 private:
  void HoldLogs(const std::vector<std::string>& digests, const LogSource& source);
  v1::Result Trim(const v1::Result& result) const;
  void Edit(const v1::Result& result, nlohmann::ordered_json& json) const;

  nlohmann::ordered_json results_ = nlohmann::ordered_json::array();
  nlohmann::ordered_json logs_ = nlohmann::ordered_json::array();
  std::vector<std::string> omissions_;
  std::map<std::string, int> log_indices_;
  std::set<const v1::Result*> plotted_;
  /// By a trimmed result's bytes.
  std::unordered_map<std::string, size_t> indices_;
};

}  // namespace opgrid
