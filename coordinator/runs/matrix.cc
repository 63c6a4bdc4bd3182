#include "coordinator/runs/matrix.h"

#include "coordinator/followups/narrowing.h"

namespace opgrid {

Expected<v1::Column> BuildColumn(const std::string& toolchain, const FollowUpContext& context) {
  const v1::Plan& plan = context.plan;
  v1::Column column;
  column.set_toolchain(toolchain);
  bool is_concluded = true;
  // Whole models take longest, so they are asked for, and so queued, first.
  for (const v1::Model& model : plan.models()) {
    if (model.trial().empty()) continue;
    const Cell cell{.toolchain = toolchain, .whole_model = &model, .trial = model.trial()};
    if (auto result = TRY(Conclude(cell, context))) {
      (*column.mutable_models())[model.name()] = *std::move(result);
    } else {
      is_concluded = false;
    }
  }
  for (const v1::Case& one : plan.cases()) {
    const Cell cell{.toolchain = toolchain, .single_case = &one, .trial = one.trial()};
    if (auto result = TRY(Conclude(cell, context))) {
      (*column.mutable_cases())[one.id()] = *std::move(result);
    } else {
      is_concluded = false;
    }
  }
  // Verdicts come first, and budgets are shared out among all the findings.
  if (context.narrow && is_concluded) NarrowFindings(column, context);
  return column;
}

Expected<v1::Report> BuildMatrix(const v1::Run& run, const FollowUpContext& context) {
  v1::Report report;
  *report.mutable_run() = run;
  *report.mutable_plan() = context.plan;
  for (const v1::ToolchainProgress& progress : run.toolchains()) {
    *report.add_columns() = TRY(BuildColumn(progress.toolchain(), context));
  }
  return report;
}

}  // namespace opgrid
