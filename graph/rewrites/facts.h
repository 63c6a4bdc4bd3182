#pragma once

#include <onnx/onnx_pb.h>

#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "graph/core/loaded_model.h"
#include "graph/reference/reference.h"

namespace opgrid {

/// What holds for a value on every input that the model declares.
struct Fact {
  onnx::TypeProto type;
  std::optional<Value> constant;
  /// A node gives it, and it is no constant.
  bool computed = false;
  /// One of the inputs whose elements it depends on. Empty if it follows from shapes alone.
  std::string source;
  /// The node that gives it. Null for an input and an initializer.
  const onnx::NodeProto* writer = nullptr;

  /// 0 if it is unknown.
  int32_t element_type() const { return type.tensor_type().elem_type(); }
  bool IsFloat() const;
  /// Nothing unless every size is known.
  std::optional<Sizes> Shape() const;
};

/// The facts about the values of one graph. They follow from the inputs' declarations, by ONNX's
/// inference and by computing constants: never from sample data, nor from recorded shapes.
class Facts {
 public:
  /// Constants borrow from the model.
  Facts(const LoadedModel& model, const onnx::GraphProto& graph, const Facts* outer,
        Reference& reference);

  /// Blank for a name that is not known.
  const Fact& Of(const std::string& value) const;
  void SetConstant(const std::string& name, Value value);
  /// Call it for each node, in run order.
  void Learn(const onnx::NodeProto& node);
  void Rename(const std::string& from, const std::string& to) { facts_[to] = Of(from); }
  /// One value for each named output, or none. Inputs that are not in `fed` must be constants.
  std::vector<Value> Compute(const onnx::NodeProto& node,
                             const std::map<std::string, Value>& fed = {}) const;

 private:
  std::vector<Fact> Deduce(const onnx::NodeProto& node) const;
  /// One for each output slot.
  std::vector<Fact> Infer(const onnx::NodeProto& node) const;

  const LoadedModel& model_;
  const Facts* outer_;
  Reference& reference_;
  std::unordered_map<std::string, Fact> facts_;
};

}  // namespace opgrid
