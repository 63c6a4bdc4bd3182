#pragma once

#include <functional>
#include <stop_token>
#include <vector>

#include "opgrid/v1/plan.pb.h"
#include "shared/base/error.h"
#include "shared/blobs/blob_store.h"

namespace opgrid {

struct PlanSettings {
  /// Leaves out the whole-model trials, each of which costs a second walk.
  bool cases_only = false;
  /// Whether a model that was sharded into the same blob store before is spared.
  bool reuse = false;
  /// Sees the beginning of the plan each time that it has grown while models remain. No two calls
  /// overlap.
  std::function<void(const v1::Plan&)> on_growth;
  /// These four are as in v1::Submission.
  double max_error = 0;
  bool models_only = false;
  bool keep_outputs = false;
  bool optimise = false;
};

/// Shards each model in a child process, and merges the cases. The sources' blobs are read from
/// `blobs`, and every trial is written to it. The same arguments always give the same plan.
///
/// A model that cannot be sharded is listed as unusable. The error is kInvalid when the input
/// options are wrong; any other kind is a fault on our side.
Expected<v1::Plan> BuildPlan(const std::vector<v1::ModelSource>& models,
                             const std::vector<v1::InputOption>& options, const BlobStore& blobs,
                             const std::stop_token& stop, const PlanSettings& settings = {});

}  // namespace opgrid
