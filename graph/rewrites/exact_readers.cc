#include "graph/rewrites/exact_readers.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "graph/core/operators.h"
#include "shared/models/traversal.h"
#include "shared/tensors/element_type.h"

namespace opgrid {
namespace {

bool HasSteps(const onnx::NodeProto& node) {
  constexpr std::array kStepping = {"Ceil", "Equal",       "Floor", "Greater", "GreaterOrEqual",
                                    "Less", "LessOrEqual", "Mod",   "Round"};
  const std::string_view op = StandardOp(node);
  if (op != "Cast") return std::ranges::contains(kStepping, op);
  const ElementType* type = FindElementType(static_cast<int32_t>(IntAttribute(node, "to")));
  return type != nullptr && type->kind == ElementType::Kind::kInteger;
}

using Readers = std::map<std::string, std::string>;

void FollowBack(const onnx::GraphProto& graph, Readers& readers) {
  for (const onnx::NodeProto& node : graph.node() | std::views::reverse) {
    std::string later;
    for (const std::string& output : node.output()) {
      if (readers.contains(output)) later = readers[output];
    }
    for (const Subgraph& inner : Subgraphs(node)) {
      for (const onnx::ValueInfoProto& output : inner.graph->output()) {
        if (!later.empty()) readers.emplace(output.name(), later);
      }
      FollowBack(*inner.graph, readers);
    }
    const bool passes_on = IsElementwise(node) || OnlyMovesData(node);
    const std::string reader = HasSteps(node) ? node.op_type() : passes_on ? later : "";
    for (const std::string& input : node.input()) {
      if (!reader.empty() && !input.empty()) readers.emplace(input, reader);
    }
  }
}

}  // namespace

std::map<std::string, std::string> FindExactReaders(const onnx::GraphProto& graph) {
  Readers readers;
  FollowBack(graph, readers);
  return readers;
}

}  // namespace opgrid
