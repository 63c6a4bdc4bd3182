#pragma once

#include <onnx/onnx_pb.h>

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

namespace opgrid {

struct Subgraph {
  /// Its attribute's name, and its position if the attribute is a list.
  std::string label;
  const onnx::GraphProto* graph;
};

std::vector<Subgraph> Subgraphs(const onnx::NodeProto& node);
std::vector<onnx::GraphProto*> MutableSubgraphs(onnx::NodeProto& node);

/// Visits the node, then every node inside it.
void ForEachNode(const onnx::NodeProto& node,
                 const std::function<void(const onnx::NodeProto&)>& visit);

/// Visits the graph, then every graph inside it.
void ForEachGraph(onnx::GraphProto& graph, const std::function<void(onnx::GraphProto&)>& visit);

/// In subgraphs and functions too.
void ForEachModelNode(onnx::ModelProto& model, const std::function<void(onnx::NodeProto&)>& visit);

/// Initializers and attributes, in subgraphs and functions too.
std::vector<onnx::TensorProto*> AllTensors(onnx::ModelProto& model);

/// Dense and sparse.
std::unordered_set<std::string_view> InitializerNames(const onnx::GraphProto& graph);

/// The graph's inputs that no initializer fills.
std::vector<const onnx::ValueInfoProto*> FedInputs(const onnx::GraphProto& graph);

/// The node's inputs, then the outer values that its subgraphs capture. No empty slots.
std::vector<std::string_view> Reads(const onnx::NodeProto& node);

/// "" for the default domain, however it is spelt.
std::string_view DomainName(std::string_view domain);
/// The operator's name, or "" outside the default domain.
std::string_view StandardOp(const onnx::NodeProto& node);

/// Null if there is none.
const onnx::AttributeProto* FindAttribute(const onnx::NodeProto& node, std::string_view name);
int64_t IntAttribute(const onnx::NodeProto& node, std::string_view name, int64_t otherwise = 0);
std::vector<int64_t> IntsAttribute(const onnx::NodeProto& node, std::string_view name);
std::string_view StringAttribute(const onnx::NodeProto& node, std::string_view name,
                                 std::string_view otherwise = {});

}  // namespace opgrid
