// ConvTranspose(x, w, strides=2)  =>  Conv(x with zeros between its elements, w turned around)
// Conv(x, w)                      =>  MatMul(w, shifted Slices of x)
//
// The shapes must be fixed. The weights need not be constants.

#include <algorithm>
#include <ranges>
#include <tuple>

#include "graph/rewrites/registry.h"
#include "graph/rewrites/sliding.h"
#include "graph/rewrites/term.h"
#include "shared/models/traversal.h"
#include "shared/tensors/layout.h"

namespace opgrid {
namespace {

constexpr int64_t kMostTapsOfAxis = 32;
constexpr int64_t kMostPatchElements = int64_t{1} << 26;

Expected<> GiveWithBias(Replacement& with, const Term& result) {
  const Sizes shape = TRY(with.OutputShape());
  if (!with.HasInput(2)) return result.Give();
  const Term map = result.Reshape({shape[0], shape[1], 1, Product(shape) / shape[0] / shape[1]});
  return (map + TRY(FixedInput(with, 2)).Reshape({1, shape[1], 1, 1})).Give();
}

/// Puts what each tap of one axis reads into the channels, a tap after another.
Expected<Term> StackTaps(const Term& padded, int64_t axis, const Window& window) {
  if (window.kernel > kMostTapsOfAxis || padded.count() * window.kernel > kMostPatchElements) {
    return Invalid("its kernel or its input is too large");
  }
  std::vector<Term> taps;
  for (const int64_t tap : CountUp(window.kernel)) {
    taps.push_back(padded.Pick(axis, PositionsOfTap(window, tap)));
  }
  return Term::Concat(taps, 1);
}

Term SpreadAxis(const Term& x, int64_t axis, int64_t stride) {
  if (stride == 1) return x;
  Sizes shape = x.shape();
  const Term rows = x.Around(axis + 1, axis + 1);
  const Term zeros =
      x.Table({1, rows.size(1), stride - 1, rows.size(3)}, [](int64_t) { return 0; });
  shape[axis] *= stride;
  return Term::Concat({rows, zeros}, 2).Reshape(shape);
}

}  // namespace

Expected<> ConvToMatMul(Replacement& with) {
  const std::vector<Window> windows = TRY(ReadWindows(with));
  const Term x = TRY(FloatInput(with));
  const Term weights = InputTerm(with, 1);
  const int64_t groups = IntAttribute(with.node(), "group", 1);
  Sizes grouped = x.shape();
  grouped[0] *= groups;
  grouped[1] = weights.size(1);
  Term patches = x.Reshape(grouped).Pad(PadsOf(windows));
  for (int64_t axis = std::ssize(windows) - 1; axis >= 0; --axis) {
    patches = TRY(StackTaps(patches, axis + 2, windows[axis]));
  }
  const int64_t depth = patches.size(1);
  const int64_t filters = weights.size(0) / groups;
  const Term columns =
      patches.Reshape({x.size(0), groups, depth, patches.count() / grouped[0] / depth});
  const Term rows = weights.Around(1, 2).MoveAxis(2, 3).Reshape({1, groups, filters, depth});
  if (groups > 1) return GiveWithBias(with, rows.Call("MatMul", {columns}));
  return GiveWithBias(with, columns.Times(2, rows.Reshape({filters, depth}).Transpose({1, 0})));
}

Expected<> Conv3dToConv2d(Replacement& with) {
  std::vector<Window> windows = TRY(ReadWindows(with));
  if (windows.size() != 3 || IntAttribute(with.node(), "group", 1) != 1) {
    return Invalid("it is not three-dimensional, or it has groups");
  }
  const Term x = TRY(FloatInput(with));
  const Term weights = InputTerm(with, 1);
  const Window depth = windows[0];
  const Term padded = x.Reshape({x.size(0), x.size(1), depth.length, x.size(3) * x.size(4)})
                          .Pad(PadsOf({depth, {.length = 1, .places = 1}}));
  const Term stacked = TRY(StackTaps(padded, 2, depth)).MoveAxis(2, 1);
  const int64_t channels = stacked.size(2);
  NodeDraft conv(with);
  conv.SetInput(0,
                stacked.Reshape({x.size(0) * depth.places, channels, x.size(3), x.size(4)}).name());
  conv.SetInput(1, weights
                       .Reshape({weights.size(0), weights.size(1), depth.kernel,
                                 weights.size(3) * weights.size(4)})
                       .MoveAxis(2, 1)
                       .Reshape({weights.size(0), channels, weights.size(3), weights.size(4)})
                       .name());
  WriteWindows(conv, {windows[1], windows[2]});
  const Term planes(with, conv.Add()[0]);
  return planes
      .Reshape({x.size(0), depth.places, weights.size(0), windows[1].places * windows[2].places})
      .MoveAxis(1, 2)
      .Give();
}

Expected<> ConvTransposeToConv(Replacement& with) {
  std::vector<Window> windows = TRY(ReadTransposedWindows(with));
  Term x = TRY(FloatInput(with));
  const Term weights = InputTerm(with, 1);
  const int64_t groups = IntAttribute(with.node(), "group", 1);
  for (auto&& [index, window] : std::views::enumerate(windows)) {
    x = SpreadAxis(x, index + 2, window.stride);
    // The spread input ends in zeros of its own, and a negative pad crops.
    const int64_t before = window.Extent() - 1 - window.before;
    const int64_t after = window.Extent() - window.stride - window.after;
    x = x.Slice(index + 2, std::max<int64_t>(0, -before),
                x.size(index + 2) + std::min<int64_t>(0, after));
    window.before = std::max<int64_t>(0, before);
    window.after = std::max<int64_t>(0, after);
    window.stride = 1;
  }
  Sizes shape = weights.shape();
  const int64_t taps = weights.count() / shape[0] / shape[1];
  const Term turned = weights.Reshape({groups, shape[0] / groups, shape[1], taps})
                          .MoveAxis(1, 2)
                          .Pick(3, {std::from_range, CountUp(taps) | std::views::reverse});
  std::tie(shape[0], shape[1]) = std::pair(shape[1] * groups, shape[0] / groups);
  NodeDraft conv(with, "Conv", x.name());
  conv.SetInput(1, turned.Reshape(shape).name());
  if (with.HasInput(2)) conv.SetInput(2, with.node().input(2));
  conv.Set("group", {groups});
  WriteWindows(conv, windows);
  return Term(with, conv.Add()[0]).Give();
}

Expected<> ConvTransposeToDepthToSpace(Replacement& with) {
  std::vector<Window> windows = TRY(ReadTransposedWindows(with));
  const Term x = TRY(FloatInput(with));
  const Value weights = TRY(with.ConstantAt(1, "W"));
  const int64_t block = windows.at(0).stride;
  if (windows.size() != 2 || block == 1 || windows[1].stride != block ||
      windows[0].dilation * windows[1].dilation * IntAttribute(with.node(), "group", 1) != 1) {
    return Invalid("it needs two equal strides, and no dilation or groups");
  }
  // Each position within a block gets a small kernel of its own, from every block-th tap.
  std::vector<Window> phases;
  for (const Window& window : windows) {
    const int64_t kernel = (window.kernel + block - 1) / block;
    const int64_t blocks = (window.before + window.places + block - 1) / block;
    phases.push_back({.kernel = kernel,
                      .before = kernel - 1,
                      .after = std::max<int64_t>(0, blocks - window.length)});
  }
  const Sizes& from = weights.shape;
  const Sizes shape = {block, block, from[1], from[0], phases[0].kernel, phases[1].kernel};
  const Term kernels =
      x.Table({block * block * from[1], from[0], shape[4], shape[5]}, [&](int64_t at) {
        const Sizes index = IndexOfElement(at, shape);
        const int64_t row = (shape[4] - 1 - index[4]) * block + index[0];
        const int64_t column = (shape[5] - 1 - index[5]) * block + index[1];
        if (row >= from[2] || column >= from[3]) return Number{0};
        return weights.At(((index[3] * from[1] + index[2]) * from[2] + row) * from[3] + column);
      });
  NodeDraft conv(with, "Conv", x.name());
  conv.SetInput(1, kernels.name());
  if (with.HasInput(2))
    conv.SetInput(2, Term::Concat(std::vector(block * block, InputTerm(with, 2)), 0).name());
  WriteWindows(conv, phases);
  Term result =
      Term(with, conv.Add()[0]).Call("DepthToSpace", {}, {onnx::MakeAttribute("blocksize", block)});
  for (const auto& [index, window] : std::views::enumerate(windows)) {
    result = result.Slice(index + 2, window.before, window.before + window.places);
  }
  if (from[2] % block + from[3] % block > 0) with.RestrictToFiniteValues();
  return result.Give();
}

}  // namespace opgrid
