#include "coordinator/runs/matrix.h"

#include <algorithm>
#include <functional>
#include <ranges>
#include <set>

#include "coordinator/followups/packer.h"
#include "coordinator/followups/searches.h"
#include "report/analysis/families.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

/// Jobs are queued in the order of asking, and a long one that came last would leave workers idle.
template <typename Item>
std::vector<const Item*> LargestFirst(const google::protobuf::RepeatedPtrField<Item>& items) {
  std::vector<const Item*> sorted(items.pointer_begin(), items.pointer_end());
  std::ranges::stable_sort(sorted, std::greater(), &Item::bytes);
  return sorted;
}

bool Packs(const v1::Column& column, const FollowUpContext& context) {
  return context.pack && context.replay.AbilitiesOf(column.toolchain()).pack_size() > 1;
}

/// They would spoil their packs, and only a run alone can show that one has been fixed.
Expected<std::set<std::string>> ListKnownFailures(const v1::Column& column,
                                                  const FollowUpContext& context) {
  std::set<std::string> ids;
  if (context.baseline.empty()) return ids;
  const auto baseline = TRY(context.blobs.ReadMessage<v1::Report>(context.baseline));
  if (const v1::Column* partner = PartnerOf(column.toolchain(), baseline)) {
    for (const auto& [id, result] : partner->cases()) {
      if (IsFinding(result.verdict())) ids.insert(id);
    }
  }
  return ids;
}

/// A culprit is evidence against its nodes, so no pack's word is taken for their cases.
Expected<> RunAccusedAlone(v1::Column& column, const FollowUpContext& context) {
  std::set<std::string> accused;
  for (const v1::Model& model : context.plan.models()) {
    const auto result = column.models().find(model.name());
    if (result == column.models().end()) continue;
    for (const v1::Node& node : model.nodes()) {
      if (std::ranges::contains(result->second.culprit().paths(), node.path())) {
        accused.insert(node.case_id());
      }
    }
  }
  auto& cells = *column.mutable_cases();
  for (const v1::Case& one : context.plan.cases()) {
    if (!accused.contains(one.id()) || !Works(cells.at(one.id()).verdict())) continue;
    const Cell cell{.toolchain = column.toolchain(), .single_case = &one, .trial = one.trial()};
    if (auto alone = TRY(Conclude(cell, context))) cells.at(one.id()) = *std::move(alone);
  }
  return {};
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
  std::set<std::string> known_failures;
  if (Packs(column, context)) {
    packer.emplace(column.toolchain(), context);
    known_failures = TRY(ListKnownFailures(column, context));
  }
  const auto gathered = [&] { return packer ? packer->gathered() : 0; };
  std::vector<const v1::Case*> open = LargestFirst(context.plan.cases());
  while (true) {
    for (const v1::Case* one : std::exchange(open, {})) {
      const size_t gathered_before = gathered();
      const Cell cell{.toolchain = column.toolchain(),
                      .single_case = one,
                      .trial = one->trial(),
                      .packer = packer && !known_failures.contains(one->id()) ? &*packer : nullptr};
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

FollowUpContext ContextFor(const v1::Submission& submission, const v1::Plan& plan, Replay& replay,
                           Derivations& derivations, const BlobStore& blobs) {
  return {.plan = plan,
          .replay = replay,
          .derivations = derivations,
          .blobs = blobs,
          .narrow = !submission.no_reduce(),
          .pack = !submission.no_pack(),
          .baseline = submission.baseline_report()};
}

Expected<v1::Column> BuildColumn(const std::string& toolchain, const FollowUpContext& context) {
  v1::Column column;
  column.set_toolchain(toolchain);
  const bool has_models = TRY(ConcludeModels(column, context));
  const bool has_cases = TRY(ConcludeCases(column, context));
  // Verdicts come first, and budgets are shared out among all the findings.
  if (!context.narrow || !has_models || !has_cases) return column;
  context.replay.LookAhead(context.look_ahead);
  NarrowFindings(column, context);
  context.replay.LookAhead(false);
  if (Packs(column, context)) TRY(RunAccusedAlone(column, context));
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
