// Operators that make a tensor from settings alone, or at random.

#include <onnx/defs/attr_proto_util.h>

#include "graph/survey/description.h"
#include "shared/models/value_proto.h"

namespace opgrid {
namespace {

/// A model with no input tests nothing that a user meets, so the tensor is added to one.
void AddToData(NodeSketch& s, const Sizes& shape) {
  s.Feed("data", s.Random(kFloat32, shape, {-4, 4}));
  s.Nodes("sum = Add(data, y0)");
}

void ConstantNode(NodeSketch& s) {
  const std::string form = s.Word("written as", "value|value_float|value_floats");
  if (form == "value") s.SetProto(onnx::MakeAttribute(form, ToProto(s.Weights({1, 8, 1, 1}), "")));
  if (form == "value_float") s.Set(form, 1.5);
  if (form == "value_floats") s.Set(form, Numbers(s.Weights({10})));
  AddToData(s, {1, 8, 6, 10});
}

void ConstantOfShape(NodeSketch& s) {
  const Sizes shape = {1, 8, 6, 10};
  s.Word("settings", "constant|fed");
  s.Set("input", shape);
  s.SetProto(onnx::MakeAttribute("value", ToProto(s.Random(kFloat32, {1}, {1, 2}), "")));
  AddToData(s, shape);
}

void Range(NodeSketch& s) {
  s.Word("settings", "constant|fed");
  const double delta = s.Word("direction", "up|down") == "up" ? 0.5 : -0.5;
  s.Set("start", 1.0);
  s.Set("limit", 1 + (10 * delta));
  s.Set("delta", delta);
  AddToData(s, {1, 8, 6, 10});
}

void WindowFunction(NodeSketch& s) {
  s.Set("size", 10);
  AddToData(s, {1, 8, 6, 10});
}

void MelWeights(NodeSketch& s) {
  s.Set("num_mel_bins", 8);
  s.Set("dft_length", 64);
  s.Set("sample_rate", 16000);
  s.Set("lower_edge_hertz", 100.0);
  s.Set("upper_edge_hertz", 7000.0);
  AddToData(s, {1, 1, 33, 8});
}

void EyeLike(NodeSketch& s) {
  s.Input(MovedData(s, {6, 10}));
  s.Nodes("sum = Add(x0, y0)");
}

void Draw(NodeSketch& s) {
  const Sizes shape = {1, 8, 6, 10};
  s.Set("shape", shape);
  AddToData(s, shape);
}

void DrawLike(NodeSketch& s) {
  s.Word("values", "ordinary");
  s.Input(s.Data(s.Shape("4;2"), {0.1, 0.9}));
}

void Multinomial(NodeSketch& s) {
  s.Vary("sample_size", "1|5");
  s.Input(MovedData(s, {2, 10}));
}

}  // namespace

std::span<const OperatorDescription> DescribeSources() {
  static constexpr auto kTable = std::to_array<OperatorDescription>({
      {"Constant", ConstantNode, Use::kRare},
      {"ConstantOfShape", ConstantOfShape, Use::kRare},
      {"Range", Range, Use::kRare},
      {"BlackmanWindow HammingWindow HannWindow", WindowFunction, Use::kRare},
      {"MelWeightMatrix", MelWeights, Use::kRare},
      {"EyeLike", EyeLike, Use::kRare},
      {"RandomNormal RandomUniform", Draw, Use::kRare},
      {"Bernoulli RandomNormalLike RandomUniformLike", DrawLike, Use::kRare},
      {"Multinomial", Multinomial, Use::kRare},
  });
  return kTable;
}

}  // namespace opgrid
