// Before opset 13:  Softmax(x, axis=1)  =>  Reshape(Softmax(Flatten(x, 1), axis=1), shape of x)
// From opset 13:    Softmax(x, axis=1)  =>  Transpose(Softmax(Transpose(x), axis=3))
//
// The two opsets mean different things by an inner axis, and toolchains mix them up. On the last
// axis they agree. The rank must be fixed, and before opset 13 the shape.

#include <ranges>

#include "graph/rewrites/registry.h"
#include "graph/rewrites/replacement.h"
#include "shared/models/traversal.h"

namespace opgrid {

Expected<> SoftmaxOnLastAxis(Replacement& with) {
  const bool flattens = with.opset() < 13;
  const int64_t last = TRY(with.RankOf(0)) - 1;
  const int64_t axis = TRY(with.AxisOf(0, IntAttribute(with.node(), "axis", flattens ? 1 : -1)));
  const auto normalise = [&](const std::string& value, int64_t along) {
    return with.Add(with.node().op_type(), {value}, {onnx::MakeAttribute("axis", along)});
  };
  const std::string& input = with.node().input(0);
  if (axis == last) {
    if (IntAttribute(with.node(), "axis", -1) == last) return Invalid("it names the last axis");
    with.Give(0, normalise(input, last));
  } else if (flattens) {
    const Sizes shape = TRY(with.ShapeOf(0));
    const std::string rows = with.Add("Flatten", {input}, {onnx::MakeAttribute("axis", axis)});
    with.Give(0, with.Reshape(normalise(rows, 1), shape));
  } else {
    Sizes order(std::from_range, std::views::iota(int64_t{0}, last + 1));
    std::swap(order[axis], order[last]);
    with.Give(0, with.Transpose(normalise(with.Transpose(input, order), last), order));
  }
  return {};
}

}  // namespace opgrid
