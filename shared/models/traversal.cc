#include "shared/models/traversal.h"

#include <algorithm>
#include <format>
#include <ranges>
#include <unordered_map>

namespace opgrid {
namespace {

using Tensors = std::vector<onnx::TensorProto*>;

void Collect(onnx::GraphProto& graph, Tensors& found);

void Collect(onnx::SparseTensorProto& sparse, Tensors& found) {
  if (sparse.has_values()) found.push_back(sparse.mutable_values());
  if (sparse.has_indices()) found.push_back(sparse.mutable_indices());
}

void Collect(onnx::AttributeProto& attribute, Tensors& found) {
  if (attribute.has_t()) found.push_back(attribute.mutable_t());
  if (attribute.has_sparse_tensor()) Collect(*attribute.mutable_sparse_tensor(), found);
  if (attribute.has_g()) Collect(*attribute.mutable_g(), found);
  for (auto& tensor : *attribute.mutable_tensors()) found.push_back(&tensor);
  for (auto& sparse : *attribute.mutable_sparse_tensors()) Collect(sparse, found);
  for (auto& graph : *attribute.mutable_graphs()) Collect(graph, found);
}

void Collect(onnx::NodeProto& node, Tensors& found) {
  for (auto& attribute : *node.mutable_attribute()) Collect(attribute, found);
}

void Collect(onnx::GraphProto& graph, Tensors& found) {
  for (auto& tensor : *graph.mutable_initializer()) found.push_back(&tensor);
  for (auto& sparse : *graph.mutable_sparse_initializer()) Collect(sparse, found);
  for (auto& node : *graph.mutable_node()) Collect(node, found);
}

/// Goes by the wiring, from the outputs back, so that the order of the nodes does not matter.
void AddCaptures(const onnx::GraphProto& graph, std::vector<std::string_view>& reads) {
  std::unordered_set<std::string_view> seen = InitializerNames(graph);
  for (const auto& input : graph.input()) seen.insert(input.name());
  std::unordered_map<std::string_view, const onnx::NodeProto*> writers;
  for (const auto& node : graph.node()) {
    for (const std::string& name : node.output()) writers.emplace(name, &node);
  }
  std::unordered_set<const onnx::NodeProto*> visited;
  std::vector<std::string_view> stack;
  const auto visit = [&](const onnx::NodeProto& node) {
    if (visited.insert(&node).second) stack.append_range(Reads(node) | std::views::reverse);
  };
  const auto drain = [&] {
    while (!stack.empty()) {
      const std::string_view name = stack.back();
      stack.pop_back();
      if (!seen.insert(name).second) continue;
      writers.contains(name) ? visit(*writers.at(name)) : reads.push_back(name);
    }
  };
  for (const auto& output : graph.output() | std::views::reverse) stack.emplace_back(output.name());
  drain();
  for (const auto& node : graph.node()) {
    visit(node);
    drain();
  }
}

}  // namespace

std::vector<Subgraph> Subgraphs(const onnx::NodeProto& node) {
  std::vector<Subgraph> found;
  for (const auto& attribute : node.attribute()) {
    if (attribute.has_g()) found.push_back({attribute.name(), &attribute.g()});
    for (int index = 0; index < attribute.graphs_size(); ++index) {
      found.push_back({std::format("{}.{}", attribute.name(), index), &attribute.graphs(index)});
    }
  }
  return found;
}

std::vector<onnx::GraphProto*> MutableSubgraphs(onnx::NodeProto& node) {
  std::vector<onnx::GraphProto*> found;
  for (auto& attribute : *node.mutable_attribute()) {
    if (attribute.has_g()) found.push_back(attribute.mutable_g());
    for (auto& graph : *attribute.mutable_graphs()) found.push_back(&graph);
  }
  return found;
}

void ForEachNode(const onnx::NodeProto& node,
                 const std::function<void(const onnx::NodeProto&)>& visit) {
  visit(node);
  for (const Subgraph& subgraph : Subgraphs(node)) {
    for (const auto& inner : subgraph.graph->node()) ForEachNode(inner, visit);
  }
}

void ForEachGraph(onnx::GraphProto& graph, const std::function<void(onnx::GraphProto&)>& visit) {
  visit(graph);
  for (onnx::NodeProto& node : *graph.mutable_node()) {
    for (onnx::GraphProto* inner : MutableSubgraphs(node)) ForEachGraph(*inner, visit);
  }
}

void ForEachModelNode(onnx::ModelProto& model, const std::function<void(onnx::NodeProto&)>& visit) {
  const auto visit_all = [&](onnx::GraphProto& graph) {
    std::ranges::for_each(*graph.mutable_node(), visit);
  };
  ForEachGraph(*model.mutable_graph(), visit_all);
  for (onnx::FunctionProto& function : *model.mutable_functions()) {
    for (onnx::NodeProto& node : *function.mutable_node()) {
      visit(node);
      for (onnx::GraphProto* inner : MutableSubgraphs(node)) ForEachGraph(*inner, visit_all);
    }
  }
}

std::vector<onnx::TensorProto*> AllTensors(onnx::ModelProto& model) {
  Tensors found;
  Collect(*model.mutable_graph(), found);
  for (auto& function : *model.mutable_functions()) {
    for (auto& node : *function.mutable_node()) Collect(node, found);
    for (auto& attribute : *function.mutable_attribute_proto()) Collect(attribute, found);
  }
  return found;
}

std::unordered_set<std::string_view> InitializerNames(const onnx::GraphProto& graph) {
  std::unordered_set<std::string_view> names;
  for (const auto& tensor : graph.initializer()) names.insert(tensor.name());
  for (const auto& sparse : graph.sparse_initializer()) names.insert(sparse.values().name());
  return names;
}

std::vector<const onnx::ValueInfoProto*> FedInputs(const onnx::GraphProto& graph) {
  std::unordered_set<std::string_view> filled = InitializerNames(graph);
  std::vector<const onnx::ValueInfoProto*> fed;
  for (const auto& input : graph.input()) {
    if (filled.insert(input.name()).second) fed.push_back(&input);
  }
  return fed;
}

std::vector<std::string_view> Reads(const onnx::NodeProto& node) {
  std::vector<std::string_view> reads;
  for (const std::string& name : node.input()) {
    if (!name.empty()) reads.emplace_back(name);
  }
  std::vector<Subgraph> subgraphs = Subgraphs(node);
  std::ranges::sort(subgraphs, {}, &Subgraph::label);
  for (const Subgraph& subgraph : subgraphs) AddCaptures(*subgraph.graph, reads);
  return reads;
}

std::string_view DomainName(std::string_view domain) { return domain == "ai.onnx" ? "" : domain; }

std::string_view StandardOp(const onnx::NodeProto& node) {
  return DomainName(node.domain()).empty() ? std::string_view(node.op_type()) : "";
}

const onnx::AttributeProto* FindAttribute(const onnx::NodeProto& node, std::string_view name) {
  for (const auto& attribute : node.attribute()) {
    if (attribute.name() == name) return &attribute;
  }
  return nullptr;
}

int64_t IntAttribute(const onnx::NodeProto& node, std::string_view name, int64_t otherwise) {
  const auto* attribute = FindAttribute(node, name);
  return attribute == nullptr ? otherwise : attribute->i();
}

std::vector<int64_t> IntsAttribute(const onnx::NodeProto& node, std::string_view name) {
  const auto* attribute = FindAttribute(node, name);
  if (attribute == nullptr) return {};
  return {attribute->ints().begin(), attribute->ints().end()};
}

std::string_view StringAttribute(const onnx::NodeProto& node, std::string_view name,
                                 std::string_view otherwise) {
  const auto* attribute = FindAttribute(node, name);
  return attribute == nullptr ? otherwise : attribute->s();
}

}  // namespace opgrid
