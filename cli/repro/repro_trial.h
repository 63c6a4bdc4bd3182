#pragma once

#include <string>
#include <vector>

#include "opgrid/v1/run.pb.h"
#include "report/analysis/cells.h"
#include "shared/base/error.h"

namespace opgrid {

/// A trial that shows a fault, and what the toolchain made of it.
struct ReproTrial {
  /// Completes "it holds …". It has none of the model's names.
  std::string description;
  /// Digest of the case, the culprit or the whole model.
  std::string trial;
  v1::Result result;
  bool is_case = false;
  /// A case's configuration.
  std::vector<v1::Trait> traits;

  /// Digest of the trial that gave `result`, which may be another form of a case.
  const std::string& judged_trial() const { return result.form().empty() ? trial : result.form(); }
};

/// Whether a vendor could act on it: a finding or a fallback.
bool IsWorthReporting(const v1::Result& result);

/// `toolchain` is an id, or empty for the first toolchain that has something to report.
Expected<const v1::Column*> ChooseColumn(const v1::Report& report, const Subject& subject,
                                         const std::string& toolchain);

/// The cell must be filled. For a model it is the smallest part that fails alike, unless `whole`.
ReproTrial ChooseReproTrial(const v1::Plan& plan, const v1::Column& column, const Subject& subject,
                            bool whole);

}  // namespace opgrid
