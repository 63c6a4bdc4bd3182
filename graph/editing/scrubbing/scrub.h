#pragma once

#include <onnx/onnx_pb.h>

#include <string>
#include <vector>

#include "graph/verifying/loaded_trial.h"

// docs/repro.md says what is replaced and what stays.
namespace opgrid {

struct Scrubbed {
  onnx::ModelProto model;
  /// One for each input that must be fed.
  std::vector<Value> inputs;
  /// What had to stay, in words.
  std::vector<std::string> notes;
};

/// Fails for a model whose weights are where they cannot be replaced.
Expected<Scrubbed> Scrub(LoadedTrial loaded);

}  // namespace opgrid
