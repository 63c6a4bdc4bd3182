#pragma once

#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "opgrid/v1/comparison.pb.h"
#include "opgrid/v1/run.pb.h"
#include "report/analysis/cells.h"
#include "report/analysis/families.h"
#include "report/analysis/support.h"

namespace opgrid {

/// A comparison's lists, looked up by cell. It points into the comparison.
class ChangeIndex {
 public:
  enum class Kind { kRegression, kUnjudged, kFix, kChanged };

  struct Entry {
    /// "regression", "unjudged", "fix" or "changed".
    std::string_view Word() const;

    Kind kind;
    const v1::CellChange* change;
  };

  explicit ChangeIndex(const v1::Comparison& comparison);

  /// Null for a cell that has not changed.
  const Entry* Find(const Subject& subject, const v1::Column& column) const;

 private:
  /// By toolchain, whether it is a whole model, and its name or id.
  std::map<std::tuple<std::string_view, bool, std::string_view>, Entry> entries_;
};

/// A report as every format lays it out. It points into the report.
struct Grid {
  struct Use {
    /// Its index in the plan.
    int model;
    const v1::Node* node;
  };

  /// It has a case with its uses, or a model.
  struct Row {
    bool IsUnusable() const { return model != nullptr && !model->unusable().empty(); }

    Subject subject;
    const v1::Case* one = nullptr;
    std::vector<Use> uses;
    const v1::Model* model = nullptr;
  };

  explicit Grid(const v1::Report& report);
  Grid(const Grid&) = delete;
  Grid& operator=(const Grid&) = delete;

  /// Also before the run has ended and been compared.
  bool HasBaseline() const { return report.has_comparison() || !report.run().baseline().empty(); }

  /// "dilations [5, 1]; group 1".
  static std::string DescribeTraits(const Row& row);
  /// "a.onnx: conv1, b.onnx: conv7 and 3 more", or "survey: axis -1".
  std::string DescribeUses(const Row& row) const;

  const v1::Report& report;
  const std::vector<Family> families;
  /// Family by family, oldest version first.
  std::vector<const v1::Column*> columns;
  /// The cases, then the models.
  std::vector<Row> rows;
  std::map<const v1::Column*, LimitIndex> limits;

  const v1::Comparison successive_versions;
  const ChangeIndex since_baseline;
  const ChangeIndex since_last_version;
};

/// A null result is "pending".
std::string VerdictWord(const v1::Result* result);

}  // namespace opgrid
