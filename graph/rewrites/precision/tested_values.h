#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "graph/changes/names.h"
#include "graph/rewrites/rewrite_state.h"

// What the rewrites that go by ranges share. They change only the main graph.
namespace opgrid {

/// Shows each float32 tensor that a node reads or gives, on each sample. Some are shown twice.
Expected<> VisitTestedValues(const RewriteState& state,
                             const std::function<void(const std::string&, const Value&)>& visit);

/// Gives nodes changed copies of their constants, so that other readers keep theirs.
class ConstantEditor {
 public:
  explicit ConstantEditor(RewriteState& state);

  /// Nothing unless it is a float32 initializer, or the tensor of a Constant node.
  std::optional<Value> Find(const std::string& name) const;
  /// Returns the new constant's name.
  std::string Add(const std::string& stem, const Value& tensor);
  /// `factor` gets the row-major position of each element.
  void Multiply(onnx::NodeProto& node, int slot, const std::function<double(size_t)>& factor);
  /// Appends a Mul, and returns its output, which is `output` unless that is empty.
  std::string AddMul(const std::string& input, double factor, std::string output = "");
  std::string FreshName(const std::string& stem) { return names_.Fresh(stem); }

 private:
  LoadedModel& model_;
  Names names_;
  std::map<std::string, onnx::TensorProto*> constants_;
};

}  // namespace opgrid
