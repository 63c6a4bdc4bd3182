#include "coordinator/runs/early_answers.h"

#include <format>

#include "report/analysis/cells.h"
#include "report/analysis/model_answers.h"

namespace opgrid {

void AddEarlyAnswers(ColumnDraft& draft, const FollowUpContext& context) {
  constexpr int kMostModels = 32;
  if (context.plan.models_size() > kMostModels) return;
  for (const v1::Model& model : context.plan.models()) {
    const v1::Result* result = ResultOf(draft.column, Subject::Of(model));
    // A recheck may yet show that the cache is stale.
    if (result == nullptr || (result->cached() && context.submission.recheck() > 0)) continue;
    const ModelAnswer answer = AnswerFor(model, draft.column);
    std::string summary = std::format("{} ({}", answer.Word(), answer.Detail());
    if (!answer.Error().empty()) summary += "; error " + answer.Error();
    if (!answer.OnCpu().empty()) summary += std::format("; {} on the CPU", answer.OnCpu());
    v1::EarlyAnswer& early = *draft.activity.add_answers();
    early.set_model(model.name());
    early.set_verdict(result->verdict());
    early.set_summary(summary + ")");
  }
}

}  // namespace opgrid
