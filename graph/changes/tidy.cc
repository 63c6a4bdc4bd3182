#include "graph/changes/tidy.h"

#include <algorithm>
#include <ranges>
#include <unordered_set>
#include <vector>

#include "graph/changes/names.h"
#include "graph/core/order.h"
#include "shared/models/traversal.h"

namespace opgrid {

bool SortNodes(onnx::GraphProto& graph) {
  bool moved = false;
  ForEachGraph(graph, [&](onnx::GraphProto& each) {
    const std::vector<int> order = RunOrder(each);
    moved = moved || !std::ranges::is_sorted(order);
    auto& nodes = *each.mutable_node();
    const std::vector<onnx::NodeProto*> listed(nodes.pointer_begin(), nodes.pointer_end());
    std::ranges::transform(order, nodes.pointer_begin(), [&](int index) { return listed[index]; });
  });
  return moved;
}

size_t Prune(onnx::GraphProto& graph, const std::set<std::string>& spared) {
  using google::protobuf::erase_if;
  std::unordered_set<std::string> live(spared.begin(), spared.end());
  for (const auto& output : graph.output()) live.insert(output.name());
  const auto is_live = [&](const std::string& value) { return live.contains(value); };
  size_t removed = 0;
  std::unordered_set<const onnx::NodeProto*> needed;
  for (const int index : RunOrder(graph) | std::views::reverse) {
    onnx::NodeProto& node = *graph.mutable_node(index);
    if (!node.output().empty() && std::ranges::none_of(node.output(), is_live)) continue;
    needed.insert(&node);
    for (onnx::GraphProto* inner : MutableSubgraphs(node)) removed += Prune(*inner, spared);
    for (const std::string_view value : Reads(node)) live.emplace(value);
  }
  // A node on a cycle is read by one that comes before it.
  auto& nodes = *graph.mutable_node();
  const auto dead = std::stable_partition(
      nodes.pointer_begin(), nodes.pointer_end(), [&](const onnx::NodeProto* node) {
        return needed.contains(node) || std::ranges::any_of(node->output(), is_live);
      });
  const int kept = static_cast<int>(dead - nodes.pointer_begin());
  removed += nodes.size() - kept;
  nodes.DeleteSubrange(kept, nodes.size() - kept);

  for (const auto& annotation : graph.quantization_annotation()) {
    if (!is_live(annotation.tensor_name())) continue;
    for (const auto& entry : annotation.quant_parameter_tensor_names()) live.insert(entry.value());
  }
  for (const onnx::ValueInfoProto* input : FedInputs(graph)) live.insert(input->name());
  for (const onnx::NodeProto& node : nodes) live.insert_range(node.output());
  const auto is_gone = [&](const auto& named) { return !is_live(named.name()); };
  erase_if(*graph.mutable_input(), is_gone);
  erase_if(*graph.mutable_initializer(), is_gone);
  erase_if(*graph.mutable_value_info(), is_gone);
  erase_if(*graph.mutable_sparse_initializer(),
           [&](const auto& sparse) { return is_gone(sparse.values()); });
  erase_if(*graph.mutable_quantization_annotation(),
           [&](const auto& annotation) { return !is_live(annotation.tensor_name()); });
  return removed;
}

size_t SeparateNodeNames(onnx::GraphProto& graph) {
  Names names(graph);
  size_t renamed = 0;
  ForEachGraph(graph, [&](onnx::GraphProto& each) {
    std::unordered_set<std::string> seen;
    for (onnx::NodeProto& node : *each.mutable_node()) {
      if (node.name().empty() || seen.insert(node.name()).second) continue;
      node.set_name(names.Fresh(node.name()));
      ++renamed;
    }
  });
  return renamed;
}

}  // namespace opgrid
