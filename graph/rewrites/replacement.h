#pragma once

#include <onnx/defs/attr_proto_util.h>
#include <onnx/onnx_pb.h>

#include <algorithm>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "graph/changes/names.h"
#include "graph/changes/sites.h"
#include "graph/rewrites/facts.h"
#include "graph/rewrites/rewrite_state.h"

namespace opgrid {

/// What a rewrite knows about one node, and the nodes that it builds in its place. They take the
/// form that the model's opset asks for. An error says why the rewrite declines.
class Replacement {
 public:
  Replacement(RewriteState& state, NodeSite site, Facts& facts, Names& names);

  const onnx::NodeProto& node() const { return *site_.node; }
  int64_t opset() const { return opset_; }
  const Dialect& dialect() const { return state_.model.dialect; }
  bool HasInput(int slot) const;
  bool HasOutput(int slot) const;
  /// Blank for an empty slot.
  const Fact& Input(int slot) const;
  const Fact& Output(int slot) const { return facts_.Of(node().output(slot)); }
  /// Also of a value that was just built.
  const Fact& FactOf(const std::string& value) const { return facts_.Of(value); }

  Expected<int64_t> RankOf(int slot) const;
  /// Counted from the front.
  Expected<int64_t> AxisOf(int slot, int64_t axis) const;
  /// These two also fail for an empty tensor.
  Expected<int64_t> SizeOf(int slot, int64_t axis) const;
  Expected<Sizes> ShapeOf(int slot) const;
  Expected<Sizes> OutputShape(int slot = 0) const;
  /// `role` names the input in the error: "indices".
  Expected<Value> ConstantAt(int slot, std::string_view role) const;
  Expected<Sizes> IntegersAt(int slot, std::string_view role) const;
  Expected<Value> Read(const onnx::TensorProto& tensor) const { return state_.model.Read(tensor); }
  /// The node's first output on the reference, with these values in these slots.
  Expected<Value> Probe(const std::map<int, Value>& inputs) const;

  // Each of these returns the name of the new value.
  std::string Constant(const Value& tensor);
  std::string Integers(const Sizes& integers) { return Constant(MakeIntegers(integers)); }
  std::string Add(std::string_view op, const std::vector<std::string>& inputs,
                  const std::vector<onnx::AttributeProto>& attributes = {});
  std::string Slice(const std::string& value, int64_t axis, int64_t start, int64_t end);
  /// A single part is returned as it is.
  std::string Concat(const std::vector<std::string>& parts, int64_t axis);
  std::string Reshape(const std::string& value, const Sizes& shape);
  std::string Transpose(const std::string& value, const Sizes& order);
  std::string Squeeze(const std::string& value, int64_t axis);

  /// Adds the node as it is, with a name if it has none.
  void AddCopy(onnx::NodeProto other);
  std::string FreshName(std::string_view wanted) { return names_.Fresh(wanted); }

  /// The value takes the place of an output. The node then goes, so all its outputs must be given.
  void Give(int slot, std::string value);
  /// Its outputs, which must be constants, become initializers, and the node goes.
  Expected<> StoreOutputs();
  /// The node goes, and the value takes the place of its first output with no node between. Fails
  /// if that would join an input or an output of the graph to another output.
  Expected<> Bypass(const std::string& value);
  /// The node stays, and reads another value.
  void SetInput(int slot, const std::string& value) { site_.node->set_input(slot, value); }
  Expected<> MultiplyInputByOne(int slot);
  void Restrict(std::string restriction);
  /// For a rewrite that multiplies by zero, or subtracts what it has added.
  void RestrictToFiniteValues();

  std::vector<onnx::NodeProto*> NewNodes() const;
  /// Returns the new nodes in run order. A node that goes is left without outputs, for Prune.
  std::vector<onnx::NodeProto*> Commit();
  void Abandon();

  /// What the names of new nodes and values begin with.
  std::string Stem() const;
  bool IsGraphOutput(const std::string& value) const;
  bool IsPinned(const std::string& input) const {
    return std::ranges::contains(state_.pinned, input);
  }
  bool IsInMainGraph() const { return site_.scopes.size() == 1; }

 private:
  RewriteState& state_;
  const NodeSite site_;
  Facts& facts_;
  Names& names_;
  const int64_t opset_;
  const int first_new_node_;
  std::vector<std::pair<int, std::string>> given_;
};

}  // namespace opgrid
