#include "graph/rewrites/inlining.h"

#include <map>
#include <ranges>

#include "graph/changes/wiring.h"

namespace opgrid {

Expected<std::vector<std::string>> InlineGraph(Replacement& with, onnx::GraphProto graph,
                                               const std::vector<std::string>& inputs) {
  if (!graph.sparse_initializer().empty()) return Invalid("its subgraph has sparse weights");
  if (graph.input_size() != std::ssize(inputs))
    return Invalid("its subgraph does not take its inputs");
  // Other subgraphs may use the same names.
  std::map<std::string, std::string> renamed;
  for (const auto& [declared, value] : std::views::zip(graph.input(), inputs)) {
    renamed[declared.name()] = value;
  }
  for (const onnx::TensorProto& tensor : graph.initializer()) {
    Value value = TRY(with.Read(tensor));
    // It would otherwise borrow from a graph that is about to go.
    value.data = Bytes::Own(std::string(value.data.view));
    renamed[tensor.name()] = with.Constant(value);
  }
  for (const std::string& name : DefinedValues(graph)) {
    if (!renamed.contains(name)) renamed[name] = with.FreshName(name);
  }
  RenameValues(graph, renamed);
  for (const onnx::NodeProto& node : graph.node()) with.AddCopy(node);
  return std::vector<std::string>(
      std::from_range, graph.output() | std::views::transform(&onnx::ValueInfoProto::name));
}

}  // namespace opgrid
