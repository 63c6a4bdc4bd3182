#pragma once

#include <onnx/onnx_pb.h>

#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "shared/models/value.h"

namespace opgrid {

/// Who writes and reads each value of one graph, as it was when this was made. Many changes can
/// share one, if they make them through it or tell it of them.
class Wiring {
 public:
  explicit Wiring(onnx::GraphProto& graph);

  /// Null for an input, an initializer and a value of another graph.
  onnx::NodeProto* WriterOf(const std::string& value) const;
  /// Each node once. It counts as a reader when one of its subgraphs captures the value.
  std::span<onnx::NodeProto* const> ReadersOf(const std::string& value) const;
  bool Defines(const std::string& value) const { return writers_.contains(value); }
  bool IsOutput(const std::string& value) const { return outputs_.contains(value); }
  bool IsUsed(const std::string& value) const {
    return IsOutput(value) || readers_.contains(value);
  }

  /// For a node that was added to the graph.
  void Add(onnx::NodeProto& node);
  /// The node reads nothing from now on, and will be erased.
  void Forget(const onnx::NodeProto& node);
  /// As RedirectReads.
  void Redirect(const std::string& from, const std::string& to);
  /// Gives a node's output another name, for its readers too.
  void Rename(const std::string& from, const std::string& to);

 private:
  std::unordered_map<std::string, onnx::NodeProto*> writers_;
  std::unordered_map<std::string, std::vector<onnx::NodeProto*>> readers_;
  std::unordered_set<std::string> outputs_;
};

/// The graph's inputs, initializers and nodes' outputs, without those of its subgraphs.
std::vector<std::string> DefinedValues(const onnx::GraphProto& graph);

/// Makes the graph's nodes, and the subgraphs that capture `from`, read `to`. The graph's own
/// outputs stay.
void RedirectReads(onnx::GraphProto& graph, const std::string& from, const std::string& to);

/// Appends a node of the default domain. SortNodes moves it into place.
onnx::NodeProto& AddNode(onnx::GraphProto& graph, std::string_view op, std::string_view name,
                         const std::vector<std::string>& inputs,
                         const std::vector<std::string>& outputs);

void EraseNode(onnx::GraphProto& graph, const onnx::NodeProto& node);
void EraseNodes(onnx::GraphProto& graph, const std::unordered_set<const onnx::NodeProto*>& nodes);

/// Adds an initializer that `graph` can read, and returns its name. IR 3 has it in the main graph,
/// and as an input too.
std::string AddConstant(onnx::ModelProto& model, onnx::GraphProto& graph, const Value& tensor,
                        std::string name);

}  // namespace opgrid
