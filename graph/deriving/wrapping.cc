// The glue between which an operator is put changes no element and no order. So the operator gets
// the very data of its case, and all that it computes is held to the case's expected values.

#include <algorithm>
#include <functional>
#include <numeric>
#include <set>

#include "graph/changes/glue.h"
#include "graph/core/attributes.h"
#include "graph/core/operators.h"
#include "graph/deriving/derive.h"
#include "shared/models/traversal.h"
#include "shared/models/value_blobs.h"
#include "shared/models/value_proto.h"

namespace opgrid {
namespace {

constexpr int64_t kUsualOpset = 11;

Value Outline(const v1::Tensor& tensor) {
  return {tensor.element_type(), {tensor.shape().begin(), tensor.shape().end()}};
}

bool CanBeConvolved(const v1::Value& value) {
  const Value outline = Outline(value.tensor());
  return (outline.type == kFloat32 || outline.type == kFloat16) && outline.count() > 0;
}

v1::Value AsImage(v1::Value value) {
  Sizes shape = Outline(value.tensor()).shape;
  if (shape.size() > 4) {
    const auto rows = shape.end() - 2;
    shape = {1, std::reduce(shape.begin(), rows, int64_t{1}, std::multiplies()), rows[0], rows[1]};
  }
  shape.insert(shape.begin(), 4 - shape.size(), 1);
  value.mutable_tensor()->mutable_shape()->Assign(shape.begin(), shape.end());
  return value;
}

void Declare(onnx::ValueInfoProto& info, const std::string& name, const v1::Value& value) {
  info.set_name(name);
  *info.mutable_type() = TypeOf(Outline(value.tensor()));
}

class Wrapper {
 public:
  explicit Wrapper(Draft draft) : draft_(std::move(draft)) {
    auto& opsets = *draft_.model.mutable_opset_import();
    if (std::ranges::none_of(opsets, [](const auto& each) { return each.domain().empty(); })) {
      opsets.Add()->set_version(kUsualOpset);
    }
  }

  /// The graph's input at `index` then comes out of a convolution.
  void Precede(int index) {
    v1::NamedValue& input = *draft_.trial.mutable_inputs(index);
    const v1::NamedValue inner = input;
    input.set_name("wrapped_" + inner.name());
    *input.mutable_value() = AsImage(inner.value());
    Declare(*graph().mutable_input(index), input.name(), input.value());

    const int first = graph().node_size();
    const std::string image = Copy(input.name(), input.value());
    Reshape(image, input.value(), inner.value());
    LastNode().set_output(0, inner.name());
    auto& nodes = *graph().mutable_node();
    std::rotate(nodes.pointer_begin(), nodes.pointer_begin() + first, nodes.pointer_end());
  }

  /// The graph's output at `index` then goes through a convolution.
  void Follow(int index) {
    v1::ExpectedOutput& output = *draft_.trial.mutable_outputs(index);
    const v1::Value image = AsImage(output.value());
    Copy(Reshape(output.name(), output.value(), image), image);
    output.set_name("wrapped_" + output.name());
    *output.mutable_value() = image;
    LastNode().set_output(0, output.name());
    Declare(*graph().mutable_output(index), output.name(), image);
  }

  Expected<> AddBranch(const BlobStore& blobs) {
    const auto wave = [](size_t at) { return static_cast<Number>(at * 7 % 17) / 8 - 1; };
    const v1::Value image = TRY(StoreValue(MakeTensor(kFloat32, {1, 4, 8, 8}, wave), blobs));
    const std::string name = "branch";
    draft_.trial.add_glue(name);
    AddInput(name, image);
    Convolve(name, MakeTensor(kFloat32, {4, 4, 1, 1}, wave), 1);
    AddOutput(LastNode().output(0), image).set_shape_only(true);
    return {};
  }

  int AddInput(const std::string& name, const v1::Value& value) {
    Declare(*graph().add_input(), name, value);
    v1::NamedValue& input = *draft_.trial.add_inputs();
    input.set_name(name);
    *input.mutable_value() = value;
    return draft_.trial.inputs_size() - 1;
  }

  v1::ExpectedOutput& AddOutput(const std::string& name, const v1::Value& value) {
    Declare(*graph().add_output(), name, value);
    v1::ExpectedOutput& output = *draft_.trial.add_outputs();
    output.set_name(name);
    *output.mutable_value() = value;
    return output;
  }

  Draft& draft() { return draft_; }

 private:
  onnx::GraphProto& graph() { return *draft_.model.mutable_graph(); }
  onnx::NodeProto& LastNode() { return *graph().mutable_node()->rbegin(); }

  void Convolve(const std::string& input, const Value& weights, int64_t groups) {
    onnx::NodeProto& node = *graph().add_node() = MakeGlue("Conv", {input}, draft_.trial);
    SetConstantInput(node, 1, weights, graph());
    // Exporters write these out, and some importers count on it.
    for (const char* name : {"dilations", "kernel_shape", "strides"}) {
      SetInts(node, name, Sizes{1, 1});
    }
    SetInts(node, "pads", Sizes{0, 0, 0, 0});
    SetInt(node, "group", groups);
  }

  /// Depthwise, so that its weights stay small and an infinity stays in its place.
  std::string Copy(const std::string& input, const v1::Value& image) {
    const int64_t channels = image.tensor().shape(1);
    const auto one = [](size_t /*at*/) { return 1; };
    Convolve(input, MakeTensor(image.tensor().element_type(), {channels, 1, 1, 1}, one), channels);
    return LastNode().output(0);
  }

  std::string Reshape(const std::string& input, const v1::Value& from, const v1::Value& to) {
    const Sizes shape = Outline(to.tensor()).shape;
    if (Outline(from.tensor()).shape == shape) return input;
    onnx::NodeProto& node = *graph().add_node() = MakeGlue("Reshape", {input}, draft_.trial);
    SetConstantInput(node, 1, MakeIntegers(shape), graph());
    return node.output(0);
  }

  Draft draft_;
};

/// With the trial's versions and precision, and nothing else.
Draft EmptyDraft(const LoadedTrial& loaded) {
  const onnx::ModelProto& model = loaded.model.proto;
  Draft draft;
  draft.model.set_ir_version(model.ir_version());
  draft.model.set_producer_name(model.producer_name());
  *draft.model.mutable_opset_import() = model.opset_import();
  draft.model.mutable_graph()->set_name("glue");
  draft.trial.set_precision(loaded.trial.precision());
  return draft;
}

Expected<> WrapBetween(const LoadedTrial& loaded, Wrapper& wrapped, Wrapper& glue) {
  const v1::Trial& trial = loaded.trial;
  const onnx::GraphProto& graph = loaded.model.proto.graph();
  std::set<std::string_view> constants;
  for (const auto& tensor : graph.initializer()) constants.insert(tensor.name());
  // A setting must stay exact, and a Reshape needs a shape that the data does not decide.
  std::set<std::string_view> settings;
  bool shapes_are_fixed = true;
  for (const onnx::NodeProto& node : graph.node()) {
    for (int slot = 0; slot < node.input_size(); ++slot) {
      if (node.input(slot).empty() || constants.contains(node.input(slot))) continue;
      if (Configures(node, slot, {})) settings.insert(node.input(slot));
      shapes_are_fixed = shapes_are_fixed && !DecidesShape(node, slot);
    }
  }

  for (int index = 0; index < trial.inputs_size(); ++index) {
    const v1::NamedValue& input = trial.inputs(index);
    if (!CanBeConvolved(input.value()) || settings.contains(input.name()) ||
        !graph.input(index).type().has_tensor_type()) {
      continue;
    }
    wrapped.Precede(index);
    glue.Precede(glue.AddInput(input.name(), input.value()));
    glue.AddOutput(input.name(), input.value());
  }
  for (int index = 0; shapes_are_fixed && index < trial.outputs_size(); ++index) {
    const v1::ExpectedOutput& output = trial.outputs(index);
    if (!CanBeConvolved(output.value()) || !graph.output(index).type().has_tensor_type()) continue;
    wrapped.Follow(index);
    glue.AddInput(output.name(), output.value());
    glue.AddOutput(output.name(), output.value());
    glue.Follow(glue.draft().trial.outputs_size() - 1);
  }
  if (glue.draft().trial.glue().empty()) return Invalid("it has no float tensor to convolve");
  return {};
}

}  // namespace

Expected<v1::Derived> WrapInGlue(const LoadedTrial& loaded, v1::Wrapping wrapping,
                                 const DeriveContext& context) {
  Wrapper wrapped({loaded.model.proto, loaded.trial});
  Wrapper glue(EmptyDraft(loaded));
  if (wrapping == v1::WRAPPING_BETWEEN) {
    TRY(WrapBetween(loaded, wrapped, glue));
  } else {
    TRY(wrapped.AddBranch(context.blobs));
    TRY(glue.AddBranch(context.blobs));
  }
  v1::Derived derived;
  derived.set_trial(TRY(StoreVerified(std::move(wrapped.draft()), loaded, context)));
  derived.set_glue_trial(TRY(StoreVerified(std::move(glue.draft()), loaded, context)));
  return derived;
}

}  // namespace opgrid
