#include "coordinator/runs/matrix.h"

#include <algorithm>
#include <functional>
#include <ranges>
#include <set>
#include <unordered_map>

#include "coordinator/followups/packer.h"
#include "coordinator/followups/questions.h"
#include "coordinator/runs/follow_ups.h"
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

/// They would spoil their packs, and only a run alone can show that one has been fixed.
Expected<std::set<std::string>> ListKnownFailures(const v1::Column& column,
                                                  const FollowUpContext& context) {
  std::set<std::string> ids;
  if (!context.submission.has_baseline_report()) return ids;
  const auto baseline =
      TRY(context.blobs.ReadMessage<v1::Report>(context.submission.baseline_report()));
  if (const v1::Column* partner = PartnerOf(column.toolchain(), baseline)) {
    for (const auto& [id, result] : partner->cases()) {
      if (IsFinding(result.verdict())) ids.insert(id);
    }
  }
  return ids;
}

// Each of these returns whether every cell has its verdict.

Expected<bool> DecideModels(ColumnDraft& draft, const FollowUpContext& context) {
  v1::Column& column = draft.column;
  bool is_decided = true;
  for (const v1::Model* model : LargestFirst(context.plan.models())) {
    if (model->trial().empty()) continue;
    const Cell cell{.toolchain = column.toolchain(), .whole_model = model, .trial = model->trial()};
    Eventually<v1::Result> result = DecideCell(cell, context);
    if (TRY(IsReady(result))) {
      (*column.mutable_models())[model->name()] = *std::move(result);
    } else {
      is_decided = false;
      draft.NoteWaitFor(model->name());
    }
  }
  return is_decided;
}

Expected<bool> DecideCases(ColumnDraft& draft, const FollowUpContext& context) {
  v1::Column& column = draft.column;
  std::optional<Packer> packer;
  std::set<std::string> known_failures;
  if (UsesPacks(column.toolchain(), context)) {
    packer.emplace(column.toolchain(), context);
    known_failures = TRY(ListKnownFailures(column, context));
  }
  // A case's extreme twin follows it.
  std::vector<Cell> cells;
  for (const v1::Case* one : LargestFirst(context.plan.cases())) {
    cells.push_back({.toolchain = column.toolchain(),
                     .single_case = one,
                     .trial = one->trial(),
                     .packer = packer && !known_failures.contains(one->id()) ? &*packer : nullptr});
    if (!one->has_extreme_twin()) continue;
    cells.push_back(cells.back());
    cells.back().trial = one->extreme_twin().trial();
  }
  const bool is_decided = TRY(DecideAll(cells, packer ? &*packer : nullptr, context));

  const auto is_open = [](const Cell& cell) {
    return cell.result.verdict() == v1::VERDICT_UNSPECIFIED;
  };
  const auto share_a_case = [](const Cell& a, const Cell& b) {
    return a.single_case == b.single_case;
  };
  for (const auto twins : std::views::chunk_by(cells, share_a_case)) {
    if (std::ranges::any_of(twins, is_open)) {
      draft.NoteWaitFor(twins.front().single_case->op());
      continue;
    }
    Cell& worst = *std::ranges::max_element(
        twins, {}, [](const Cell& cell) { return Severity(cell.result.verdict()); });
    const v1::Case& one = *worst.single_case;
    if (worst.trial != one.trial()) *worst.result.mutable_twin() = one.extreme_twin();
    (*column.mutable_cases())[one.id()] = std::move(worst.result);
  }
  return is_decided;
}

}  // namespace

Expected<v1::Plan> ReadPlan(const std::string& digest, const BlobStore& blobs) {
  auto plan = TRY(blobs.ReadMessage<v1::Plan>(digest));
  std::unordered_map<std::string_view, uint64_t> by_case;
  for (const v1::Case& one : plan.cases()) by_case[one.id()] = one.operations();
  for (v1::Model& model : *plan.mutable_models()) {
    for (v1::Node& node : *model.mutable_nodes()) {
      if (node.has_case_id() && !node.has_operations())
        node.set_operations(by_case[node.case_id()]);
    }
  }
  return plan;
}

FollowUpContext ContextFor(const v1::Submission& submission, const v1::Plan& plan, Answers& answers,
                           const BlobStore& blobs) {
  return {submission, plan, answers, blobs, kCellFollowUps};
}

Expected<ColumnDraft> BuildColumn(const std::string& toolchain, const FollowUpContext& context) {
  ColumnDraft draft;
  draft.column.set_toolchain(toolchain);
  const auto wait_in = [&](std::string_view phase) {
    if (draft.activity.phase().empty()) draft.activity.set_phase(phase);
  };
  if (!TRY(DecideModels(draft, context))) wait_in("whole models");
  if (!TRY(DecideCases(draft, context))) wait_in("cases");
  if (!draft.activity.phase().empty()) return draft;

  bool waits_only_for_searches = true;
  for (const auto& [follow_up, phase] : kColumnFollowUps) {
    const size_t searches = draft.open_searches.size();
    if (TRY(IsReady(follow_up(draft, context)))) continue;
    wait_in(phase);
    waits_only_for_searches &= draft.open_searches.size() > searches;
  }
  if (!waits_only_for_searches) draft.open_searches.clear();
  return draft;
}

}  // namespace opgrid
