#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "opgrid/v1/run.pb.h"
#include "shared/results/verdict.h"

namespace opgrid {

/// A row of the matrix: a case, or a whole model.
struct Subject {
  static Subject Of(const v1::Case& one) { return {.key = one.id(), .op = one.op()}; }
  static Subject Of(const v1::Model& model) { return {.key = model.name(), .is_model = true}; }
  static Subject Of(const v1::CellChange& change);

  /// The case's id, or the model's name.
  std::string key;
  std::string op;
  bool is_model = false;
};

/// The plan's cases, then its models.
std::vector<Subject> SubjectsOf(const v1::Plan& plan);

/// Each is null if there is none.
const v1::Column* ColumnOf(const v1::Report& report, std::string_view toolchain);
const v1::Result* ResultOf(const v1::Column& column, const Subject& subject);

/// Unset if the cell is empty.
v1::Verdict VerdictOf(const v1::Column& column, const Subject& subject);

/// The verdict's word, or "pass, unchecked" if the values were not compared.
std::string MarkedVerdict(const v1::Result& result);

/// A case's message, with the user's name for its node in place of ours.
std::string WithOwnName(std::string message, const v1::Plan& plan, const std::string& case_id);

/// By case id: the names of the models that have the case, in the plan's order.
using ModelsByCase = std::map<std::string, std::vector<std::string>>;
ModelsByCase FindModelsByCase(const v1::Plan& plan);

}  // namespace opgrid
