#include "worker/judging/control.h"

#include <onnx/onnx_pb.h>

#include <algorithm>
#include <random>
#include <ranges>
#include <vector>

#include "shared/toolchains/control_version.h"

namespace opgrid {
namespace {

using Shape = std::array<int64_t, 4>;

// No two sizes are equal, so that a binding that swaps axes fails.
constexpr Shape kInput = {1, 3, 10, 12};
constexpr Shape kWeights = {4, 3, 3, 3};
constexpr Shape kOutput = {1, 4, 8, 10};

std::vector<float> MakeValues(const Shape& shape, uint32_t seed) {
  std::minstd_rand engine(seed);
  std::vector<float> values(std::ranges::fold_left(shape, int64_t{1}, std::multiplies()));
  std::ranges::generate(values, [&] { return static_cast<float>(engine() % 255) / 127 - 1; });
  return values;
}

std::vector<float> Convolve(const std::vector<float>& input, const std::vector<float>& weights) {
  const auto upto = [](int64_t size) { return std::views::iota(int64_t{0}, size); };
  std::vector<float> output;
  for (const auto [filter, y, x] :
       std::views::cartesian_product(upto(kOutput[1]), upto(kOutput[2]), upto(kOutput[3]))) {
    float& sum = output.emplace_back(0);
    for (const auto [channel, dy, dx] :
         std::views::cartesian_product(upto(kWeights[1]), upto(kWeights[2]), upto(kWeights[3]))) {
      sum += input[(channel * kInput[2] + y + dy) * kInput[3] + x + dx] *
             weights[((filter * kWeights[1] + channel) * kWeights[2] + dy) * kWeights[3] + dx];
    }
  }
  return output;
}

std::string_view AsBytes(const std::vector<float>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float)};
}

void Declare(onnx::ValueInfoProto& value, std::string_view name, const Shape& shape) {
  value.set_name(name);
  auto& type = *value.mutable_type()->mutable_tensor_type();
  type.set_elem_type(onnx::TensorProto::FLOAT);
  for (const int64_t size : shape) type.mutable_shape()->add_dim()->set_dim_value(size);
}

onnx::ModelProto MakeModel(ControlVersion version, const std::vector<float>& weights) {
  onnx::ModelProto model;
  model.set_ir_version(version.ir);
  model.set_producer_name("opgrid");
  model.add_opset_import()->set_version(version.opset);
  model.mutable_opset_import(0)->set_domain("");
  onnx::GraphProto& graph = *model.mutable_graph();
  graph.set_name("control");
  Declare(*graph.add_input(), "x", kInput);
  Declare(*graph.add_output(), "y", kOutput);

  onnx::TensorProto& initializer = *graph.add_initializer();
  initializer.set_name("w");
  initializer.set_data_type(onnx::TensorProto::FLOAT);
  initializer.mutable_dims()->Assign(kWeights.begin(), kWeights.end());
  initializer.set_raw_data(AsBytes(weights));

  onnx::NodeProto& node = *graph.add_node();
  node.set_name("control");
  node.set_op_type("Conv");
  node.add_input("x");
  node.add_input("w");
  node.add_output("y");
  // Exporters write these out, and some importers count on it.
  const auto add_ints = [&](std::string_view name, std::initializer_list<int64_t> values) {
    onnx::AttributeProto& attribute = *node.add_attribute();
    attribute.set_name(name);
    attribute.set_type(onnx::AttributeProto::INTS);
    attribute.mutable_ints()->Assign(values.begin(), values.end());
  };
  add_ints("dilations", {1, 1});
  add_ints("kernel_shape", {kWeights[2], kWeights[3]});
  add_ints("pads", {0, 0, 0, 0});
  add_ints("strides", {1, 1});
  return model;
}

Expected<v1::Value> StoreValue(const Shape& shape, const std::vector<float>& values,
                               const BlobStore& blobs) {
  v1::Value value;
  value.mutable_tensor()->set_element_type(onnx::TensorProto::FLOAT);
  value.mutable_tensor()->mutable_shape()->Assign(shape.begin(), shape.end());
  value.mutable_tensor()->set_data(TRY(blobs.Put(AsBytes(values))));
  return value;
}

}  // namespace

Expected<v1::Trial> MakeControl(const v1::Abilities& abilities, const BlobStore& blobs) {
  const std::vector<float> input = MakeValues(kInput, 1);
  const std::vector<float> weights = MakeValues(kWeights, 2);

  v1::Trial trial;
  trial.set_model(TRY(blobs.PutMessage(MakeModel(ControlVersion::For(abilities), weights))));
  v1::NamedValue& x = *trial.add_inputs();
  x.set_name("x");
  *x.mutable_value() = TRY(StoreValue(kInput, input, blobs));
  v1::ExpectedOutput& y = *trial.add_outputs();
  y.set_name("y");
  *y.mutable_value() = TRY(StoreValue(kOutput, Convolve(input, weights), blobs));
  return trial;
}

}  // namespace opgrid
