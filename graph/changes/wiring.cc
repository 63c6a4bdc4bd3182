#include "graph/changes/wiring.h"

#include <algorithm>

#include "shared/models/traversal.h"
#include "shared/models/value_proto.h"

namespace opgrid {
namespace {

void RedirectNodeReads(onnx::NodeProto& node, const std::string& from, const std::string& to) {
  std::ranges::replace(*node.mutable_input(), from, to);
  for (onnx::GraphProto* inner : MutableSubgraphs(node)) {
    if (std::ranges::contains(DefinedValues(*inner), from)) continue;
    RedirectReads(*inner, from, to);
    for (onnx::ValueInfoProto& output : *inner->mutable_output()) {
      if (output.name() == from) output.set_name(to);
    }
  }
}

}  // namespace

Wiring::Wiring(onnx::GraphProto& graph) {
  for (std::string& value : DefinedValues(graph)) writers_.emplace(std::move(value), nullptr);
  for (onnx::NodeProto& node : *graph.mutable_node()) Add(node);
  for (const auto& output : graph.output()) outputs_.insert(output.name());
}

void Wiring::Add(onnx::NodeProto& node) {
  for (const std::string& value : node.output()) {
    if (!value.empty()) writers_[value] = &node;
  }
  for (const std::string_view value : Reads(node)) {
    std::vector<onnx::NodeProto*>& readers = readers_[std::string(value)];
    if (readers.empty() || readers.back() != &node) readers.push_back(&node);
  }
}

void Wiring::Forget(const onnx::NodeProto& node) {
  for (const std::string_view value : Reads(node)) {
    const auto readers = readers_.find(std::string(value));
    if (readers == readers_.end()) continue;
    std::erase(readers->second, &node);
    if (readers->second.empty()) readers_.erase(readers);
  }
}

void Wiring::Redirect(const std::string& from, const std::string& to) {
  const auto moved = readers_.extract(from);
  if (!moved) return;
  std::vector<onnx::NodeProto*>& readers = readers_[to];
  for (onnx::NodeProto* reader : moved.mapped()) {
    if (!std::ranges::contains(Reads(*reader), to)) readers.push_back(reader);
    RedirectNodeReads(*reader, from, to);
  }
}

void Wiring::Rename(const std::string& from, const std::string& to) {
  onnx::NodeProto* const writer = writers_.extract(from).mapped();
  std::ranges::replace(*writer->mutable_output(), from, to);
  writers_[to] = writer;
  Redirect(from, to);
}

onnx::NodeProto* Wiring::WriterOf(const std::string& value) const {
  const auto found = writers_.find(value);
  return found == writers_.end() ? nullptr : found->second;
}

std::span<onnx::NodeProto* const> Wiring::ReadersOf(const std::string& value) const {
  const auto found = readers_.find(value);
  if (found == readers_.end()) return {};
  return found->second;
}

std::vector<std::string> DefinedValues(const onnx::GraphProto& graph) {
  std::vector<std::string> values;
  for (const onnx::ValueInfoProto* input : FedInputs(graph)) values.push_back(input->name());
  for (const auto& tensor : graph.initializer()) values.push_back(tensor.name());
  for (const auto& sparse : graph.sparse_initializer()) values.push_back(sparse.values().name());
  for (const auto& node : graph.node()) values.append_range(node.output());
  std::erase(values, "");
  return values;
}

void RedirectReads(onnx::GraphProto& graph, const std::string& from, const std::string& to) {
  for (onnx::NodeProto& node : *graph.mutable_node()) RedirectNodeReads(node, from, to);
}

onnx::NodeProto& AddNode(onnx::GraphProto& graph, std::string_view op, std::string_view name,
                         const std::vector<std::string>& inputs,
                         const std::vector<std::string>& outputs) {
  onnx::NodeProto& node = *graph.add_node();
  node.set_op_type(op);
  node.set_name(name);
  node.mutable_input()->Assign(inputs.begin(), inputs.end());
  node.mutable_output()->Assign(outputs.begin(), outputs.end());
  return node;
}

void EraseNode(onnx::GraphProto& graph, const onnx::NodeProto& node) {
  graph.mutable_node()->erase(
      std::ranges::find(graph.node(), &node, [](const onnx::NodeProto& each) { return &each; }));
}

void EraseNodes(onnx::GraphProto& graph, const std::unordered_set<const onnx::NodeProto*>& nodes) {
  // Pointers to the nodes that stay must remain good.
  auto& all = *graph.mutable_node();
  int kept = 0;
  for (int index = 0; index < all.size(); ++index) {
    if (!nodes.contains(&all[index])) all.SwapElements(kept++, index);
  }
  all.DeleteSubrange(kept, all.size() - kept);
}

std::string AddConstant(onnx::ModelProto& model, onnx::GraphProto& graph, const Value& tensor,
                        std::string name) {
  if (model.ir_version() > 3) {
    *graph.add_initializer() = ToProto(tensor, name);
    return name;
  }
  *model.mutable_graph()->add_initializer() = ToProto(tensor, name);
  onnx::ValueInfoProto& input = *model.mutable_graph()->add_input();
  input.set_name(name);
  *input.mutable_type() = TypeOf(tensor);
  return name;
}

}  // namespace opgrid
