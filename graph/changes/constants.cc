#include "graph/changes/constants.h"

#include <onnx/defs/schema.h>

#include <algorithm>

#include "graph/changes/sites.h"
#include "graph/core/operators.h"
#include "graph/reference/reference.h"
#include "shared/models/traversal.h"
#include "shared/tensors/layout.h"

namespace opgrid {

std::optional<Value> ListedValue(const onnx::AttributeProto& attribute) {
  if (attribute.has_t() || attribute.has_sparse_tensor()) return std::nullopt;
  if (attribute.has_f()) return MakeTensor(kFloat32, {}, [&](size_t) { return attribute.f(); });
  if (attribute.has_i()) return MakeTensor(kInt64, {}, [&](size_t) { return attribute.i(); });
  if (!attribute.ints().empty()) return MakeIntegers(attribute.ints());
  if (!attribute.floats().empty()) {
    return MakeTensor(kFloat32, {attribute.floats_size()},
                      [&](size_t at) { return attribute.floats(static_cast<int>(at)); });
  }
  std::string data;
  if (attribute.has_s()) AppendString(data, attribute.s());
  for (const std::string& text : attribute.strings()) AppendString(data, text);
  return Value{kString, attribute.has_s() ? Sizes() : Sizes{attribute.strings_size()},
               Bytes::Own(std::move(data))};
}

std::set<std::string> StaticValues(onnx::GraphProto& graph) {
  std::set<std::string> values;
  ForEachGraph(graph, [&](const onnx::GraphProto& each) {
    for (const std::string_view name : InitializerNames(each)) values.emplace(name);
  });
  const auto is_static = [&](std::string_view name) { return values.contains(std::string(name)); };
  for (const NodeSite& site : AllSites(graph)) {
    const std::string_view op = StandardOp(*site.node);
    if (op.starts_with("Random")) continue;
    if (op == "Shape" || op == "Size" || std::ranges::all_of(Reads(*site.node), is_static)) {
      values.insert(site.node->output().begin(), site.node->output().end());
    }
  }
  return values;
}

bool HasStaticShapes(onnx::GraphProto& graph) {
  const auto is_fixed = [](const auto* input) {
    return FixedTensorType(input->type()).has_value();
  };
  if (!std::ranges::all_of(FedInputs(graph), is_fixed)) return false;
  const std::set<std::string> known = StaticValues(graph);
  for (const NodeSite& site : AllSites(graph)) {
    const onnx::NodeProto& node = *site.node;
    const std::string op(StandardOp(node));
    // A Loop's body may end it, and these two drop or decode what they are given.
    if (op == "Loop" || op == "StringNormalizer" || op == "ImageDecoder") return false;
    if (onnx::OpSchemaRegistry::Schema(op) == nullptr) return false;
    for (int slot = 0; slot < node.input_size(); ++slot) {
      const std::string& value = node.input(slot);
      if (!value.empty() && DecidesShape(node, slot) && !known.contains(value)) return false;
    }
  }
  return true;
}

}  // namespace opgrid
