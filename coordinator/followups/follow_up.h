#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "coordinator/replay/answers.h"
#include "opgrid/v1/run.pb.h"
#include "shared/blobs/blob_store.h"

namespace opgrid {

class Packer;
struct FollowUpContext;

/// Every analysis is a follow-up: it asks for results and derived trials, and writes what it finds
/// to its subject, a Cell or a ColumnDraft. It runs again from the start whenever answers arrive,
/// so the same answers must lead it to the same questions and the same end.
///
/// coordinator/runs/follow_ups.h lists them all.
template <typename Subject>
using FollowUp = Eventually<> (*)(Subject& subject, const FollowUpContext& context);

/// A cell of the matrix on its way to a verdict.
struct Cell {
  std::string toolchain;
  /// Exactly one of these two is set.
  const v1::Case* single_case = nullptr;
  const v1::Model* whole_model = nullptr;
  /// The trial that `result` came from.
  std::string trial;
  v1::Result result;
  /// Null unless the case may share a model with others.
  Packer* packer = nullptr;
};

/// A search that waits, with its own copy of all that it needs. It needs no plan in its context.
using OpenSearch = std::function<Eventually<>(const FollowUpContext& context)>;

/// One toolchain's part of a report.
struct ColumnDraft {
  v1::Column column;
  std::vector<v1::Fix> fixes;
  /// What it waits for first.
  v1::Activity activity;
  /// Empty unless it waits for these alone. Their next steps then need no replay of the column.
  std::vector<OpenSearch> open_searches;

  /// For `activity`, which keeps the first few.
  void NoteWaitFor(const std::string& subject) {
    constexpr int kMostSubjects = 3;
    if (activity.phase().empty() && activity.subjects_size() < kMostSubjects &&
        !std::ranges::contains(activity.subjects(), subject)) {
      activity.add_subjects(subject);
    }
  }
};

struct FollowUpContext {
  const v1::Submission& submission;
  const v1::Plan& plan;
  Answers& answers;
  const BlobStore& blobs;
  /// What every cell goes through, in order.
  std::span<const FollowUp<Cell>> cell_follow_ups;
};

}  // namespace opgrid
