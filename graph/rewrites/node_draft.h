#pragma once

#include <onnx/defs/schema.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "graph/rewrites/replacement.h"

namespace opgrid {

/// A node in the making. Its settings go by their names in the schema, so a rule need not know
/// whether the model's opset has one as an attribute or as an input.
class NodeDraft {
 public:
  /// A copy of the node that is being replaced.
  explicit NodeDraft(Replacement& with) : NodeDraft(with, with.node()) {}
  NodeDraft(Replacement& with, onnx::NodeProto node);
  NodeDraft(Replacement& with, std::string_view op, const std::string& input);

  onnx::NodeProto& node() { return node_; }
  /// Null unless the operator is one of ONNX's own.
  const onnx::OpSchema* schema() const { return schema_; }

  /// Whether the operator has such a setting.
  bool Takes(std::string_view name) const;
  /// The slot of the input of that name.
  std::optional<int> SlotOf(std::string_view name) const;
  /// Whether the node itself gives the setting.
  bool Gives(std::string_view name) const;
  /// The setting or else its default, which may be no numbers. Fails if it is not a constant.
  Expected<Sizes> Integers(std::string_view name) const;
  /// Of an attribute, or else its default.
  double Real(std::string_view name) const;
  std::string Text(std::string_view name) const;

  void Set(std::string_view name, const Sizes& integers);
  void SetInput(int slot, const std::string& value);
  void Remove(std::string_view name);
  void RemoveEmptyLastSlots();

  /// Adds the node. Returns a new value for each of its outputs, and "" for an empty slot.
  std::vector<std::string> Add();
  /// Adds it in the place of the node that is being replaced. Fails if the two are the same.
  Expected<> Replace(std::string_view why_not);

 private:
  const onnx::AttributeProto* AttributeOrDefault(std::string_view name) const;

  Replacement& with_;
  onnx::NodeProto node_;
  const onnx::OpSchema* schema_;
};

/// The axes that a Reduce operator works on, from the front and in order.
Expected<Sizes> ReducedAxes(Replacement& with);

/// The `perm` of a Transpose of that rank, or else its default.
Sizes OrderOfTranspose(const onnx::NodeProto& node, int64_t rank);

/// What a Slice takes of one axis. `end` is -1 for one that runs backwards to the first element.
struct SlicedAxis {
  int64_t axis;
  int64_t start;
  int64_t end;
  int64_t step;
};
Expected<std::vector<SlicedAxis>> SlicedAxes(Replacement& with);

/// 0, 1, ..., count - 1, each plus `first`.
Sizes CountUp(int64_t count, int64_t first = 0);
int64_t Product(std::span<const int64_t> sizes);

}  // namespace opgrid
