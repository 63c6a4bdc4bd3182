// ConvTranspose(x, [a, b], dilations=3)  =>  ConvTranspose(x, [a, 0, 0, b])
//
// Also for Conv. The weights must be constant floats. Zero times infinity is NaN, so the two agree
// on finite inputs only, and the rewrite says so.

#include <algorithm>
#include <ranges>

#include "graph/rewrites/registry.h"
#include "graph/rewrites/replacement.h"
#include "shared/models/traversal.h"
#include "shared/tensors/layout.h"

namespace opgrid {

Expected<> StuffKernel(Replacement& with) {
  constexpr uint64_t kMostWeights = uint64_t{1} << 26;
  const onnx::NodeProto& node = with.node();
  const Sizes dilations = IntsAttribute(node, "dilations");
  if (std::ranges::all_of(dilations, [](int64_t each) { return each <= 1; })) {
    return Invalid("it is not dilated");
  }
  const Value weights = TRY(with.ConstantAt(1, "W"));
  if (!weights.IsFloat() || weights.count() == 0 || weights.shape.size() != dilations.size() + 2) {
    return Invalid("its weights do not fit its dilations");
  }
  Sizes strides = IntsAttribute(node, "strides");
  strides.resize(dilations.size(), 1);
  for (const auto [extra, stride] :
       std::views::zip(IntsAttribute(node, "output_padding"), strides)) {
    // It must be less than either the stride or the dilation.
    if (extra >= stride) return Invalid("its output_padding needs the dilation");
  }

  Sizes steps = {1, 1};
  steps.append_range(dilations);
  Sizes shape = weights.shape;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    shape[axis] = (shape[axis] - 1) * steps[axis] + 1;
  if (CountElements(shape).value_or(kMostWeights + 1) > kMostWeights) {
    return Invalid("its kernel would have more than {} weights", kMostWeights);
  }
  const Value stuffed = MakeTensor(weights.type, shape, [&](size_t index) -> Number {
    auto rest = static_cast<int64_t>(index);
    int64_t from = 0;
    int64_t stride = 1;
    for (int64_t axis = std::ssize(shape) - 1; axis >= 0; --axis) {
      const int64_t place = rest % shape[axis];
      if (place % steps[axis] != 0) return 0;
      from += place / steps[axis] * stride;
      stride *= weights.shape[axis];
      rest /= shape[axis];
    }
    return weights.At(from);
  });

  std::vector<onnx::AttributeProto> attributes = {
      onnx::MakeAttribute("dilations", Sizes(dilations.size(), 1)),
      onnx::MakeAttribute("kernel_shape", Sizes(shape.begin() + 2, shape.end()))};
  for (const onnx::AttributeProto& other : node.attribute()) {
    if (other.name() != "dilations" && other.name() != "kernel_shape") attributes.push_back(other);
  }
  std::vector<std::string> inputs(node.input().begin(), node.input().end());
  inputs[1] = with.Constant(stuffed);
  with.Give(0, with.Add(node.op_type(), inputs, attributes));
  with.RestrictToFiniteValues();
  return {};
}

}  // namespace opgrid
