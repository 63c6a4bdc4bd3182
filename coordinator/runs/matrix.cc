#include "coordinator/runs/matrix.h"

#include <algorithm>
#include <functional>
#include <ranges>

#include "coordinator/followups/narrowing.h"
#include "coordinator/followups/packer.h"

namespace opgrid {
namespace {

/// Jobs are queued in the order of asking, and a long one that came last would leave workers idle.
template <typename Item>
std::vector<const Item*> LargestFirst(const google::protobuf::RepeatedPtrField<Item>& items) {
  std::vector<const Item*> sorted(items.pointer_begin(), items.pointer_end());
  std::ranges::stable_sort(sorted, std::greater(), &Item::bytes);
  return sorted;
}

// Each of these returns whether it concluded them all.

Expected<bool> ConcludeModels(v1::Column& column, const FollowUpContext& context) {
  bool is_concluded = true;
  for (const v1::Model* model : LargestFirst(context.plan.models())) {
    if (model->trial().empty()) continue;
    const Cell cell{.toolchain = column.toolchain(), .whole_model = model, .trial = model->trial()};
    if (auto result = TRY(Conclude(cell, context))) {
      (*column.mutable_models())[model->name()] = *std::move(result);
    } else {
      is_concluded = false;
    }
  }
  return is_concluded;
}

Expected<bool> ConcludeCases(v1::Column& column, const FollowUpContext& context) {
  std::optional<Packer> packer;
  if (context.pack && context.replay.AbilitiesOf(column.toolchain()).pack_size() > 1) {
    packer.emplace(column.toolchain(), context);
  }
  const auto gathered = [&] { return packer ? packer->gathered() : 0; };
  std::vector<const v1::Case*> open = LargestFirst(context.plan.cases());
  while (true) {
    for (const v1::Case* one : std::exchange(open, {})) {
      const size_t gathered_before = gathered();
      const Cell cell{.toolchain = column.toolchain(),
                      .single_case = one,
                      .trial = one->trial(),
                      .packer = packer ? &*packer : nullptr};
      std::optional<v1::Result> result = TRY(Conclude(cell, context));
      // In a cancelled run even such a cell has a result, but a pack may hold a better one.
      if (!result || gathered() > gathered_before) open.push_back(one);
      if (result) (*column.mutable_cases())[one->id()] = *std::move(result);
    }
    if (open.empty() || gathered() < open.size()) return open.empty();
    packer->Dispatch();
  }
}

}  // namespace

Expected<v1::Column> BuildColumn(const std::string& toolchain, const FollowUpContext& context) {
  v1::Column column;
  column.set_toolchain(toolchain);
  const bool has_models = TRY(ConcludeModels(column, context));
  const bool has_cases = TRY(ConcludeCases(column, context));
  // Verdicts come first, and budgets are shared out among all the findings.
  if (context.narrow && has_models && has_cases) NarrowFindings(column, context);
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
