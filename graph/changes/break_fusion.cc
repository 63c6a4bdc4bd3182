#include "graph/changes/break_fusion.h"

#include <absl/strings/ascii.h>
#include <onnx/defs/schema.h>

#include <algorithm>

#include "graph/changes/wiring.h"
#include "graph/core/attributes.h"
#include "graph/core/loaded_model.h"

namespace opgrid {
namespace {

constexpr int kFirstOpsetWithAllIntegers = 14;
constexpr int kFirstOpsetThatBroadcasts = 7;

bool MulTakes(int32_t element_type, int64_t opset) {
  const onnx::OpSchema* schema = onnx::OpSchemaRegistry::Schema("Mul", static_cast<int>(opset));
  if (schema == nullptr || FindElementType(element_type) == nullptr) return false;
  const std::string name = absl::AsciiStrToLower(onnx::TensorProto::DataType_Name(element_type));
  return std::ranges::contains(schema->typeConstraintParams().front().allowed_type_strs,
                               std::format("tensor({})", name));
}

}  // namespace

std::optional<int> LastInputSlot(const onnx::NodeProto& node) {
  for (int slot = node.input_size() - 1; slot >= 0; --slot) {
    if (!node.input(slot).empty()) return slot;
  }
  return std::nullopt;
}

Expected<> BreakFusion(onnx::ModelProto& model, const NodeSite& site, int slot,
                       int32_t element_type, Names& names) {
  onnx::NodeProto& node = *site.node;
  const int64_t opset = ReadDialect(model).opsets[""];
  if (opset == 0) return Invalid("the model does not import ONNX's own operators, such as Mul");
  if (!MulTakes(element_type, opset)) {
    const bool later = MulTakes(element_type, kFirstOpsetWithAllIntegers);
    return Invalid(
        "its input '{}' is {}, which Mul takes {}", node.input(slot), ElementTypeName(element_type),
        later ? std::format("in opset {}, but not in {}", kFirstOpsetWithAllIntegers, opset)
              : "in no opset");
  }
  const std::string stem = (node.name().empty() ? node.op_type() : node.name()) + "_unfused";
  const std::string one =
      AddConstant(model, site.graph(), MakeTensor(element_type, {}, [](size_t) { return 1; }),
                  names.Fresh(stem + "_one"));
  onnx::NodeProto& product = AddNode(site.graph(), "Mul", names.Fresh(stem),
                                     {node.input(slot), one}, {names.Fresh(stem + "_value")});
  if (opset < kFirstOpsetThatBroadcasts) SetInt(product, "broadcast", 1);
  node.set_input(slot, product.output(0));
  return {};
}

}  // namespace opgrid
