#pragma once

#include <array>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "opgrid/v1/run.pb.h"

// What the formats share about a survey.
namespace opgrid {

/// One toolchain's figures. Patterns count only among the causes.
struct SupportTotals {
  explicit SupportTotals(const v1::Column& column);

  static constexpr auto kTitles =
      std::to_array<const char*>({"Work", "Have limits", "CPU only", "Fail", "Not judged",
                                  "Distinct wrong", "Distinct crashes"});

  /// One for each title.
  std::array<size_t, kTitles.size()> Figures() const;
  size_t Operators(v1::OperatorSupport::State state) const;
  size_t Causes(v1::Verdict verdict) const;

  std::map<v1::OperatorSupport::State, size_t> operators;
  /// Those that work or have limits, but of which no case had its values compared.
  size_t unchecked = 0;
  std::map<v1::Verdict, size_t> causes;
};

/// The denominators.
struct SurveyExtent {
  explicit SurveyExtent(const v1::Plan& plan);

  /// "2000 cases of 201 operators and 23 patterns".
  std::string Describe() const;

  size_t cases = 0;
  size_t operators = 0;
  size_t patterns = 0;
};

/// The limit that each case of a column belongs to. It points into the column.
class LimitIndex {
 public:
  explicit LimitIndex(const v1::Column& column);

  /// Empty for a case that has none.
  std::string TextFor(std::string_view case_id) const;

 private:
  std::unordered_map<std::string_view, const v1::Limit*> limits_;
};

using OperatorLimits = std::vector<std::pair<const v1::OperatorSupport*, const v1::Limit*>>;

/// One limit for each cause of wrong results, then of crashes. Those of the most cases are first.
OperatorLimits ListWorstLimits(const v1::Column& column);

/// "axis -1, rank 2", "the plain case" or "ONNX's test_abs".
std::string DescribeOrigin(const v1::SurveyOrigin& origin);

/// The start of the id of its first case, or dashes for one that only the search for sizes met.
std::string LabelOf(const v1::Limit& limit);

/// The limits that are findings, but that no cell of the matrix has.
OperatorLimits ListFindingsOfSearch(const v1::Column& column);
size_t CountFindingsOfSearch(const v1::Report& report);

/// Adds those of them that are new since `partner`, which is null if the baseline has none.
void CompareFindingsOfSearch(const v1::Column* partner, const v1::Column& column,
                             v1::Comparison& comparison);
bool IsNewLimit(const v1::Comparison& comparison, const v1::Column& column, const std::string& op,
                const v1::Limit& limit);

/// What `fix` can do: "its first case is cured by positive-axes". Empty if there is nothing to say.
std::string DescribeCure(const v1::Limit& limit);

}  // namespace opgrid
