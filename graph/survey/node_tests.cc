#include "graph/survey/node_tests.h"

#include <algorithm>
#include <array>
#include <map>
#include <ranges>

#include "graph/core/loaded_model.h"
#include "graph/core/operators.h"
#include "shared/models/traversal.h"
#include "shared/models/value_proto.h"

namespace opgrid {

Expected<Fragment> ReadNodeTest(const v1::NodeTest& test, const BlobStore& blobs) {
  v1::ModelSource source;
  source.set_digest(test.model());
  const LoadedModel model = TRY(LoadModel(source, blobs));
  const onnx::GraphProto& graph = model.proto.graph();
  if (graph.node_size() != 1 || graph.input_size() != test.inputs_size() || !model.defect.empty())
    return Invalid("it is no test of one node");
  const onnx::NodeProto& node = graph.node(0);
  if (StandardOp(node) != test.op()) return Invalid("it is a test of another operator");

  std::map<std::string_view, Operand> operands;
  for (const auto& [input, digest] : std::views::zip(graph.input(), test.inputs())) {
    Operand& operand = operands[input.name()];
    operand.value = TRY(ParseValue(TRY(blobs.Read(digest)), input.type()));
    const auto slot =
        static_cast<int>(std::ranges::find(node.input(), input.name()) - node.input().begin());
    operand.constant = slot > 0 && operand.value.IsTensor() && !operand.value.optional &&
                       Configures(node, slot, operand.value);
  }
  const std::vector<std::string_view> exposed(
      std::from_range, std::views::transform(graph.output(), &onnx::ValueInfoProto::name));
  const auto find = [&](std::string_view name) -> const Operand* {
    return operands.contains(name) ? &operands.at(name) : nullptr;
  };
  return CutFragment(std::array{&node}, exposed, find, model.dialect);
}

}  // namespace opgrid
