#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "opgrid/v1/run.pb.h"

namespace opgrid {

/// Whether one model works on one toolchain. It points into a report.
struct ModelAnswer {
  /// Worst first.
  enum class Kind { kNo, kUnknown, kUnchecked, kYes };

  /// "no", "unknown", "unchecked" or "yes".
  std::string_view Word() const;
  /// The verdict with what qualifies it: "mismatch, due to precision".
  std::string Detail() const;
  /// Of the worst part of its outputs: "1.2%". Empty if it was not measured.
  std::string Error() const;
  /// "3 of 120 nodes". Empty if the tool left nothing to the CPU, or did not say.
  std::string OnCpu() const;

  Kind kind;
  const v1::Model* model;
  const v1::Column* column;
  /// Empty while it is pending.
  const v1::Result* result;
};

ModelAnswer AnswerFor(const v1::Model& model, const v1::Column& column);

/// For each usable model and each toolchain, the worst first.
std::vector<ModelAnswer> AnswerForModels(const v1::Report& report);
/// The same, for only the newest version of each family.
std::vector<ModelAnswer> AnswerOnNewest(const v1::Report& report);

}  // namespace opgrid
