// Flatten(x)         =>  Reshape(x, [1, 64])
// DepthToSpace(x)    =>  Reshape(Transpose(Reshape(x)))
// Pad(x, [1, 1], 0)  =>  Concat(zeros, x, zeros)
//
// Operators that rearrange or fill, in terms of the few that every toolchain has.

#include <algorithm>
#include <ranges>

#include "graph/core/operators.h"
#include "graph/rewrites/registry.h"
#include "graph/rewrites/sliding.h"
#include "graph/rewrites/term.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

bool LeavesInputAlone(Replacement& with) {
  const onnx::NodeProto& node = with.node();
  const std::string_view op = StandardOp(node);
  if (op == "Identity") return with.Input(0).type.has_tensor_type();
  if (op == "Dropout") {
    return !with.HasOutput(1) &&
           (!with.HasInput(2) || LoneNumber(with.Input(2)) == 0 || LoneNumber(with.Input(1)) == 0);
  }
  if (op == "Cast" || op == "CastLike") {
    return with.Input(0).element_type() != 0 &&
           with.Input(0).element_type() == with.Output(0).element_type();
  }
  if (op == "Concat" || op == "Sum" || op == "Mean" || op == "Max" || op == "Min")
    return node.input_size() == 1;
  const bool may_reshape = KeepsLayout(node) || op == "Expand" || op == "Tile";
  return may_reshape && with.Input(0).Shape() && with.Input(0).Shape() == with.Output(0).Shape();
}

/// The pads of every axis, as in opset 11.
Expected<Sizes> ReadAllPads(Replacement& with) {
  const NodeDraft pad(with);
  const int64_t rank = TRY(with.RankOf(0));
  const Sizes given = TRY(pad.Integers("pads"));
  const Sizes axes = pad.Gives("axes") ? TRY(pad.Integers("axes")) : CountUp(rank);
  if (given.size() != 2 * axes.size()) return Invalid("its pads do not fit its axes");
  Sizes pads(2 * rank, 0);
  for (const auto& [at, written] : std::views::enumerate(axes)) {
    const int64_t axis = TRY(with.AxisOf(0, written));
    pads[axis] = given[at];
    pads[rank + axis] = given[axes.size() + at];
  }
  return pads;
}

}  // namespace

Expected<> DropIdleNode(Replacement& with) {
  if (LeavesInputAlone(with)) return with.Bypass(with.node().input(0));
  return Invalid("it changes its input");
}

Expected<> DropNoOp(Replacement& with) {
  if (with.node().op_type() == "CastLike" && !LeavesInputAlone(with)) return DropIdleInputs(with);
  if (const Expected<> dropped = DropIdleNode(with); dropped || !LeavesInputAlone(with))
    return dropped;
  // Some node must stand between an input and an output.
  const Term x = TRY(FloatInput(with));
  return (x * x.Scalar(1)).Give();
}

// A tool that removes a Mul by 1 may be left with no node between an input and an output.
Expected<> NoOpToNegs(Replacement& with) {
  if (!LeavesInputAlone(with)) return Invalid("it changes its input");
  return TRY(FloatInput(with)).Call("Neg").Call("Neg").Give();
}

Expected<> WriteAsReshape(Replacement& with) {
  const Term x = TRY(FixedInput(with));
  const Sizes output = TRY(with.OutputShape());
  if (Product(output) != x.count()) return Invalid("it changes the number of elements");
  if (with.node().op_type() == "Transpose") {
    Sizes order = OrderOfTranspose(with.node(), std::ssize(output));
    std::erase_if(order, [&](int64_t axis) { return x.size(axis) == 1; });
    if (!std::ranges::is_sorted(order)) return Invalid("it changes the order of the elements");
  }
  return x.Call("Reshape", {Term(with, with.Integers(output))}).Give();
}

Expected<> ReshapeToSqueeze(Replacement& with) {
  const Term x = TRY(FixedInput(with));
  const Sizes to = TRY(with.OutputShape());
  const bool adds_axes = to.size() > x.shape().size();
  const Sizes longer = adds_axes ? to : x.shape();
  const Sizes shorter = adds_axes ? x.shape() : to;
  Sizes axes;
  size_t matched = 0;
  for (const auto& [axis, size] : std::views::enumerate(longer)) {
    if (matched < shorter.size() && shorter[matched] == size) {
      ++matched;
    } else {
      axes.push_back(axis);
    }
  }
  if (axes.empty() || matched < shorter.size()) return Invalid("it moves other axes too");
  NodeDraft draft(with, adds_axes ? "Unsqueeze" : "Squeeze", x.name());
  draft.Set("axes", axes);
  return draft.Replace("");
}

// Some importers take a scalar from a reduction only.
Expected<> ScalarByMean(Replacement& with) {
  const Term x = TRY(FixedFloatInput(with));
  if (with.Output(0).Shape() != Sizes()) return Invalid("its output is not a scalar");
  return x.Reshape({1, 1})
      .Call("ReduceMean", {}, {onnx::MakeAttribute("keepdims", int64_t{0})})
      .Give();
}

Expected<> BlocksToTranspose(Replacement& with) {
  const Term x = TRY(FixedInput(with));
  const Sizes to = TRY(with.OutputShape());
  const int64_t block = IntAttribute(with.node(), "blocksize", 1);
  if (with.node().op_type() == "SpaceToDepth") {
    return x.Reshape({to[0], x.size(1), to[2], block, to[3], block})
        .Transpose({0, 3, 5, 1, 2, 4})
        .Give();
  }
  if (StringAttribute(with.node(), "mode") == "CRD") {
    return x.Reshape({to[0], to[1], block, block, x.size(2), x.size(3)})
        .Transpose({0, 1, 4, 2, 5, 3})
        .Give();
  }
  return x.Reshape({to[0], block, block, to[1], x.size(2), x.size(3)})
      .Transpose({0, 3, 4, 1, 5, 2})
      .Give();
}

Expected<> BlocksToConv(Replacement& with) {
  const Term x = TRY(FixedFloatInput(with));
  const Sizes to = TRY(with.OutputShape());
  const int64_t block = IntAttribute(with.node(), "blocksize", 1);
  const bool gathers = with.node().op_type() == "SpaceToDepth";
  const bool is_by_channel = StringAttribute(with.node(), "mode") == "CRD";
  const int64_t channels = gathers ? x.size(1) : to[1];
  const int64_t taps = block * block;
  NodeDraft conv(with, gathers ? "Conv" : "ConvTranspose", x.name());
  conv.SetInput(
      1, x.Table({channels * taps, channels, block, block}, [&](int64_t at) {
            const int64_t channel = at / taps % channels;
            return at / taps / channels ==
                   (is_by_channel ? channel * taps + at % taps : at % taps * channels + channel);
          }).name());
  WriteWindows(conv, {{.kernel = block, .stride = block}, {.kernel = block, .stride = block}});
  with.RestrictToFiniteValues();
  return Term(with, conv.Add()[0]).Give();
}

Expected<> SliceEachAxis(Replacement& with) {
  Term x = TRY(FixedInput(with));
  TRY(with.OutputShape());
  const std::vector<SlicedAxis> sliced = TRY(SlicedAxes(with));
  if (sliced.size() == 1 && sliced[0].step > 0)
    return Invalid("it has one axis, and runs forwards");
  for (const auto& [axis, start, end, step] : sliced) {
    Sizes positions;
    for (int64_t at = start; step > 0 ? at < end : at > end; at += step) positions.push_back(at);
    x = x.Pick(axis, positions);
  }
  return x.Give();
}

Expected<> PadToConcat(Replacement& with) {
  if (StringAttribute(with.node(), "mode", "constant") != "constant")
    return Invalid("it does not pad with a constant");
  Term x = TRY(FixedInput(with));
  TRY(with.OutputShape());
  const Sizes pads = TRY(ReadAllPads(with));
  const Term filling =
      with.HasInput(2) ? InputTerm(with, 2) : x.Scalar(NodeDraft(with).Real("value"));
  const int64_t rank = std::ssize(x.shape());
  for (const int64_t axis : CountUp(rank)) {
    const int64_t before = pads[axis];
    const int64_t after = pads[rank + axis];
    x = x.Slice(axis, std::max<int64_t>(0, -before), x.size(axis) + std::min<int64_t>(0, after));
    const auto border = [&](int64_t length) {
      Sizes shape = x.shape();
      shape[axis] = length;
      return filling.Expand(shape);
    };
    std::vector<Term> parts = {x};
    if (before > 0) parts.insert(parts.begin(), border(before));
    if (after > 0) parts.push_back(border(after));
    x = Term::Concat(parts, axis);
  }
  return x.Give();
}

Expected<> ConcatInPairs(Replacement& with) {
  const int64_t axis = IntAttribute(with.node(), "axis");
  std::vector<Term> parts;
  for (int slot = 0; slot < with.node().input_size(); ++slot) {
    const std::optional<Sizes> shape = with.Input(slot).Shape();
    if (!shape || Product(*shape) > 0) parts.push_back(InputTerm(with, slot));
  }
  if (parts.empty() || (parts.size() <= 2 && std::ssize(parts) == with.node().input_size())) {
    return Invalid("it has at most two inputs, and none is empty");
  }
  while (parts.size() > 1) {
    std::vector<Term> joined;
    for (const auto pair : parts | std::views::chunk(2))
      joined.push_back(Term::Concat({std::from_range, pair}, axis));
    parts = std::move(joined);
  }
  return parts[0].Give();
}

}  // namespace opgrid
