#include "graph/core/fragment_id.h"

#include <bit>

#include "shared/base/digest.h"
#include "shared/models/traversal.h"
#include "shared/models/value_proto.h"

namespace opgrid {
namespace {

constexpr std::string_view kVersionTag = "opgrid case 1";
constexpr size_t kIdDigits = 16;

/// Owes nothing to how protobuf happens to serialise a message.
class Encoder {
 public:
  explicit Encoder(const Fragment& fragment) : fragment_(fragment) {}

  std::string Finish() && {
    Add(kVersionTag, fragment_.dialect.producer, fragment_.dialect.opsets.size());
    for (const auto& [domain, version] : fragment_.dialect.opsets) Add(domain, version);
    AddList(fragment_.operands);
    AddList(fragment_.nodes);
    AddList(fragment_.outputs);
    return hasher_.Finish().substr(0, kIdDigits);
  }

 private:
  template <typename First, typename Second, typename... Rest>
  void Add(const First& first, const Second& second, const Rest&... rest) {
    Add(first);
    Add(second, rest...);
  }

  void AddList(const auto& items) {
    Add(items.size());
    for (const auto& item : items) Add(item);
  }

  void Add(std::string_view text) { hasher_.AddField(text); }
  void Add(std::integral auto number) { Add(std::to_string(number)); }
  void Add(float number) { Add(std::bit_cast<uint32_t>(number)); }

  void Add(const Value& value) {
    Add(std::to_underlying(value.kind), value.optional, value.absent, value.type);
    AddList(value.shape);
    AddList(value.elements);
  }

  void Add(const Operand& operand) {
    const bool setting = operand.constant && operand.configures;
    Add(operand.name, operand.value, operand.sparse != nullptr && !setting,
        setting ? operand.value.data.view : "");
  }

  void Add(const onnx::TensorProto& tensor) { AddTensor(tensor, true); }
  void Add(const onnx::SparseTensorProto& tensor) { AddTensor(tensor, true); }

  void AddTensor(const auto& message, bool setting) {
    const Value tensor = FromProto(message).value_or(Value());
    // Arithmetic in a body can turn any such constant into a setting.
    setting = setting || tensor.type == kInt64;
    Add(tensor, setting ? tensor.data.view : "");
  }

  void Add(const onnx::TypeProto& type) {
    Add(static_cast<int>(type.value_case()), type.tensor_type().elem_type());
    if (type.has_sequence_type()) Add(type.sequence_type().elem_type());
    if (type.has_optional_type()) Add(type.optional_type().elem_type());
    if (type.has_map_type()) Add(type.map_type().key_type(), type.map_type().value_type());
  }

  void AddAttribute(const onnx::AttributeProto& attribute, bool setting) {
    Add(attribute.name(), static_cast<int>(attribute.type()), attribute.i(), attribute.s());
    AddList(attribute.ints());
    AddList(attribute.strings());
    Add(attribute.floats_size());
    if (setting) Add(attribute.f());
    for (const float number : attribute.floats()) Add(setting ? number : 0);
    Add(attribute.has_t(), attribute.has_sparse_tensor(), attribute.has_g(), attribute.has_tp());
    if (attribute.has_t()) AddTensor(attribute.t(), setting);
    if (attribute.has_sparse_tensor()) AddTensor(attribute.sparse_tensor(), setting);
    if (attribute.has_g()) Add(attribute.g());
    if (attribute.has_tp()) Add(attribute.tp());
    AddList(attribute.tensors());
    AddList(attribute.sparse_tensors());
    AddList(attribute.graphs());
    AddList(attribute.type_protos());
  }

  void Add(const onnx::NodeProto& node) {
    Add(node.domain(), node.op_type());
    AddList(node.input());
    AddList(node.output());
    const bool weight = StandardOp(node) == "Constant" && node.output_size() == 1 &&
                        !fragment_.inner_settings.contains(node.output(0));
    Add(node.attribute_size());
    for (const auto& attribute : node.attribute()) AddAttribute(attribute, !weight);
  }

  void Add(const onnx::ValueInfoProto& info) { Add(info.name()); }

  void Add(const onnx::GraphProto& graph) {
    AddList(graph.input());
    Add(graph.initializer_size(), graph.sparse_initializer_size());
    for (const auto& tensor : graph.initializer()) {
      Add(tensor.name());
      AddTensor(tensor, fragment_.inner_settings.contains(tensor.name()));
    }
    for (const auto& sparse : graph.sparse_initializer()) {
      Add(sparse.values().name());
      AddTensor(sparse, fragment_.inner_settings.contains(sparse.values().name()));
    }
    AddList(graph.node());
    AddList(graph.output());
  }

  const Fragment& fragment_;
  Hasher hasher_;
};

}  // namespace

std::string FragmentId(const Fragment& fragment) { return Encoder(fragment).Finish(); }

}  // namespace opgrid
