#pragma once

#include <string>
#include <vector>

#include "graph/commands/common.h"
#include "graph/editing/edits/edit.h"

namespace opgrid {

struct Verification {
  Likeness likeness;
  size_t samples = 0;
};

/// Compares each output with the value of its former name in `before`. A new input is fed what
/// `before` computes there.
Expected<Verification> VerifyEdits(onnx::ModelProto before, const EditedModel& after,
                                   const GivenInputs& given, Reference& reference);

/// What one run on the reference shows.
struct Rehearsal {
  /// Why it cannot run. Empty if nothing says so.
  std::string obstacle;
  /// Every node ran.
  bool complete = false;
  bool has_stale_shapes = false;
  /// What the outputs were, if every node ran.
  std::vector<onnx::TypeProto> outputs;
};

Expected<Rehearsal> Rehearse(const onnx::ModelProto& proto, const DataFiles& data_files,
                             const GivenInputs& given, Reference& reference);

}  // namespace opgrid
