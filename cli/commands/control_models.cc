// The controls' operators are trivial, so a failure points at the way tensors reach the tool. Each
// has a constant or a second input that differs everywhere, so a misplaced element shows.

#include "cli/commands/control_models.h"

#include <format>

#include "shared/models/value_proto.h"
#include "shared/tensors/layout.h"
#include "shared/toolchains/control_version.h"

namespace opgrid {
namespace {

/// Unconnected nodes, each named after what it checks.
class ControlModel {
 public:
  explicit ControlModel(ControlVersion version) {
    model_.set_ir_version(version.ir);
    model_.set_producer_name("opgrid");
    model_.add_opset_import()->set_version(version.opset);
    graph().set_name("controls");
  }

  ControlModel& Node(const std::string& name, std::string_view op) {
    node_ = graph().add_node();
    node_->set_name(name);
    node_->set_op_type(op);
    return *this;
  }

  ControlModel& Axis(int64_t axis) {
    onnx::AttributeProto& attribute = *node_->add_attribute();
    attribute.set_name("axis");
    attribute.set_type(onnx::AttributeProto::INT);
    attribute.set_i(axis);
    return *this;
  }

  void Ints(std::string_view name, const Sizes& numbers) {
    onnx::AttributeProto& attribute = *node_->add_attribute();
    attribute.set_name(name);
    attribute.set_type(onnx::AttributeProto::INTS);
    attribute.mutable_ints()->Assign(numbers.begin(), numbers.end());
  }

  ControlModel& Input(const Sizes& shape, int32_t type = kFloat32) {
    node_->add_input(Declare(*graph().add_input(), shape, type));
    return *this;
  }

  ControlModel& Constant(const Sizes& shape, int32_t type = kFloat32) {
    const bool is_float = FindElementType(type)->kind == ElementType::Kind::kFloat;
    const Value tensor = MakeTensor(type, shape, [&](size_t at) -> Number {
      const auto level = static_cast<Number>((at * 37 + 5) % 101);
      return type == kBool ? at % 3 : level / (is_float ? 50 : 1);
    });
    node_->add_input(NewName());
    *graph().add_initializer() = ToProto(tensor, *node_->input().rbegin());
    return *this;
  }

  ControlModel& Output(const Sizes& shape, int32_t type = kFloat32) {
    node_->add_output(Declare(*graph().add_output(), shape, type));
    return *this;
  }

  void OpenBatch() {
    for (auto* infos : {graph().mutable_input(), graph().mutable_output()}) {
      for (onnx::ValueInfoProto& info : *infos) {
        info.mutable_type()->mutable_tensor_type()->mutable_shape()->mutable_dim(0)->set_dim_param(
            "batch");
      }
    }
  }

  std::string Serialize() const { return model_.SerializeAsString(); }

 private:
  onnx::GraphProto& graph() { return *model_.mutable_graph(); }

  /// As exporters spell them, and against the alphabet.
  std::string NewName() { return std::format("/block.{}/value:0", --countdown_); }

  std::string Declare(onnx::ValueInfoProto& info, const Sizes& shape, int32_t type) {
    info.set_name(NewName());
    *info.mutable_type() = TypeOf({type, shape});
    return info.name();
  }

  onnx::ModelProto model_;
  onnx::NodeProto* node_ = nullptr;
  int countdown_ = 999;
};

}  // namespace

std::string MakeControls() {
  ControlModel model(ControlVersion{});
  const auto add = [&](std::string_view name, const Sizes& shape) {
    model.Node(std::format("{} {}", name, FormatShape(shape)), "Add");
    model.Input(shape).Constant(shape).Output(shape);
  };
  for (const Sizes& shape :
       std::vector<Sizes>{{}, {7}, {5, 7}, {4, 5, 7}, {1, 4, 5, 7}, {1, 2, 4, 5, 7}}) {
    add(std::format("rank {}", shape.size()), shape);
  }
  add("like an image", {5, 7, 3});
  add("channels first", {1, 3, 5, 7});
  add("channels last", {1, 5, 7, 3});
  add("equal sizes", {1, 4, 4, 4});
  add("one channel", {1, 1, 5, 7});
  add("batch", {2, 4, 5, 7});

  const Sizes part = {1, 2, 5, 7};
  const Sizes whole = {1, 4, 5, 7};
  model.Node("two inputs", "Sub").Input(whole).Input(whole).Output(whole);
  model.Node("two outputs", "Split").Axis(1).Input(whole).Output(part).Output(part);
  for (const int32_t type : {kFloat16, kFloat64, kInt8, kUint8, kInt32, kInt64, kBool}) {
    model.Node(std::string(ElementTypeName(type)), "Concat").Axis(1);
    model.Input(part, type).Constant(part, type).Output(whole, type);
  }
  return model.Serialize();
}

std::string MakeWholeControl(const v1::Abilities& abilities) {
  ControlModel model(ControlVersion::For(abilities));
  model.Node("first", "Add").Input({1, 3, 5, 7}).Constant({1, 3, 5, 7}).Output({1, 3, 5, 7});
  model.Node("second", "Conv").Input({1, 4, 6, 8}).Constant({2, 4, 1, 1}).Output({1, 2, 6, 8});
  model.Ints("kernel_shape", {1, 1});
  model.OpenBatch();
  return model.Serialize();
}

}  // namespace opgrid
