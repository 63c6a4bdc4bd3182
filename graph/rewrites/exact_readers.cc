#include "graph/rewrites/exact_readers.h"

#include <ranges>

#include "graph/core/operators.h"
#include "shared/models/traversal.h"
#include "shared/tensors/element_type.h"

namespace opgrid {
namespace {

bool StepsAtWholeNumbers(const onnx::NodeProto& node) {
  const std::string_view op = StandardOp(node);
  if (op != "Cast") return op == "Floor" || op == "Ceil" || op == "Equal";
  const ElementType* type = FindElementType(static_cast<int32_t>(IntAttribute(node, "to")));
  return type != nullptr && type->kind == ElementType::Kind::kInteger;
}

}  // namespace

std::map<std::string, std::string> FindExactReaders(onnx::GraphProto& graph) {
  std::map<std::string, std::string> readers;
  for (const NodeSite& site : AllSites(graph) | std::views::reverse) {
    const onnx::NodeProto& node = *site.node;
    std::string reader = StepsAtWholeNumbers(node) ? node.op_type() : "";
    // A Round hides the last bit, but for ties.
    const bool passes_on =
        (IsElementwise(node) || OnlyMovesData(node)) && node.op_type() != "Round";
    for (const std::string& output : node.output()) {
      if (reader.empty() && passes_on && readers.contains(output)) reader = readers[output];
    }
    for (const std::string& input : node.input()) {
      if (!reader.empty() && !input.empty()) readers.emplace(input, reader);
    }
  }
  return readers;
}

}  // namespace opgrid
