#pragma once

#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "graph/core/fragment.h"
#include "graph/reference/runtime.h"
#include "graph/reference/watch.h"
#include "shared/base/error.h"

namespace opgrid {

/// Gives the right outputs of one node, or none: it works around what ONNX Runtime lacks or is
/// known to get wrong.
class Reference {
 public:
  explicit Reference(Watch watch = {}) : watch_(std::move(watch)) {}

  /// Checks the node against its schema alone, so the answer holds for any input.
  Expected<> Verify(const Fragment& fragment, const std::string& id);

  /// `id` is the fragment's. The error is kUnavailable when there is no reference, and kInvalid
  /// when the node is invalid, cannot take these inputs, or is past a limit.
  Expected<std::vector<Value>> Run(const Fragment& fragment, const std::string& id);

  /// As much of each output's type as ONNX can tell.
  Expected<std::vector<onnx::TypeProto>> Infer(const Fragment& fragment, const std::string& id);

  /// Random operators then give the numbers that they gave at first, so two runs can be compared.
  void RestartDraws();

 private:
  Watch watch_;
  Runtime runtime_;
  std::unordered_map<std::string, Expected<>> verified_;
  std::unordered_map<std::string, Expected<>> sized_;
  /// The ids of the random fragments that have run since the last restart.
  std::set<std::string> drawn_;
};

/// Nothing unless the type is a tensor's with every size known.
std::optional<Value> FixedTensorType(const onnx::TypeProto& type);

}  // namespace opgrid
