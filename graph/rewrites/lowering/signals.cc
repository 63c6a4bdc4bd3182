// Conv(x: [1, 1, 16000], w: [64, 1, 512], strides=128)  =>  Conv(x: [1, 128, 125], w: [64, 128, 4])
// Slice(x: [16000], 0:15360)                          =>  Slice(x: [16, 1024], 0:15)
//
// A long signal is folded into blocks. That shortens its axis, and the kernel and the stride of a
// Conv, each of which hardware limits. The shape must be fixed, and the weights constants.

#include <algorithm>

#include "graph/rewrites/registry.h"
#include "graph/rewrites/sliding.h"
#include "shared/models/traversal.h"
#include "shared/tensors/layout.h"

namespace opgrid {
namespace {

int64_t DivideUp(int64_t number, int64_t divisor) { return (number + divisor - 1) / divisor; }

/// How many outputs one block gives.
int64_t ChoosePhases(const Window& window) {
  constexpr int64_t kMostBlocks = 4096;
  constexpr int64_t kMostBlocksOfKernel = 14;
  const int64_t fewest = std::max(DivideUp(window.places, kMostBlocks),
                                  DivideUp(window.Extent(), kMostBlocksOfKernel * window.stride));
  // With one that divides the output, nothing is left to be cut off. A block that is no longer than
  // the kernel at most doubles the arithmetic.
  const int64_t most = std::max(2 * fewest - 1, window.Extent() / window.stride);
  for (int64_t phases = fewest; phases <= most; ++phases) {
    if (window.places % phases == 0) return phases;
  }
  return fewest;
}

}  // namespace

Expected<> SliceInRows(Replacement& with) {
  constexpr int64_t kRow = 1024;
  constexpr int64_t kShortestFolded = 4 * kRow;
  const Term x = TRY(FixedFloatInput(with));
  TRY(with.OutputShape());
  std::vector<SlicedAxis> sliced = TRY(SlicedAxes(with));
  std::erase_if(sliced, [&](const SlicedAxis& each) {
    return each.step == 1 && each.end - each.start == x.size(each.axis);
  });
  if (sliced.size() != 1 || sliced[0].step != 1 || x.size(sliced[0].axis) <= kShortestFolded) {
    return Invalid("it does not take one stretch of one long axis");
  }
  const auto [axis, start, end, step] = sliced[0];
  const int64_t length = x.size(axis);
  const Term lines = x.Around(axis, axis + 1).MoveAxis(2, 3);
  const int64_t count = x.count() / length;
  // The padding makes the stretch begin with a row.
  const int64_t first = DivideUp(start, kRow);
  const int64_t before = first * kRow - start;
  const int64_t all = DivideUp(before + length, kRow);
  const Term rows = lines.Pad({0, 0, 0, before, 0, 0, 0, all * kRow - before - length})
                        .Reshape({1, count, all, kRow});
  const int64_t last = first + (end - start) / kRow;
  std::vector<Term> parts;
  if (last > first) {
    parts.push_back(rows.Slice(2, first, last).Reshape({1, count, 1, (last - first) * kRow}));
  }
  if (const int64_t rest = (end - start) % kRow; rest > 0) {
    parts.push_back(rows.Slice(2, last, last + 1).Slice(3, 0, rest));
  }
  return Term::Concat(parts, 3)
      .Reshape({1, lines.size(1), lines.size(2), end - start})
      .MoveAxis(3, 2)
      .Give();
}

Expected<> SamplesToChannels(Replacement& with) {
  constexpr int64_t kMostBlockWeights = int64_t{1} << 24;
  const std::vector<Window> windows = TRY(ReadWindows(with));
  const auto is_idle = [](const Window& each) {
    return each.length == 1 && each.kernel == 1 && each.before + each.after == 0;
  };
  if (std::ranges::count_if(windows, is_idle) + 1 != std::ssize(windows)) {
    return Invalid("it does not slide along exactly one axis");
  }
  const Window window = *std::ranges::find_if_not(windows, is_idle);
  const Term x = TRY(FloatInput(with));
  const Value weights = TRY(with.ConstantAt(1, "W"));
  const int64_t phases = ChoosePhases(window);
  const int64_t block = phases * window.stride;
  if (block == 1) return Invalid("its input, its kernel and its stride are short");
  const int64_t taps = DivideUp(window.Extent() + block - window.stride, block);
  const Sizes shape = {weights.shape[0], phases, weights.shape[1], block, taps};
  if (Product(shape) > kMostBlockWeights) return Invalid("it would have too many weights");

  const Term kernels = x.Table({shape[0] * phases, shape[2] * block, 1, taps}, [&](int64_t at) {
    const Sizes index = IndexOfElement(at, shape);
    const int64_t offset = index[4] * block + index[3] - index[1] * window.stride;
    if (offset < 0 || offset >= window.Extent() || offset % window.dilation != 0) return Number{0};
    return weights.At((index[0] * shape[2] + index[2]) * window.kernel + offset / window.dilation);
  });
  const int64_t batch = x.size(0);
  const int64_t given = DivideUp(window.places, phases);
  const int64_t blocks = std::max(given + taps - 1, DivideUp(window.before + window.length, block));
  const Term channels =
      x.Reshape({batch, x.size(1), 1, window.length})
          .Pad({0, 0, 0, window.before, 0, 0, 0, blocks * block - window.before - window.length})
          .Reshape({batch, x.size(1), blocks, block})
          .MoveAxis(3, 2)
          .Reshape({batch, x.size(1) * block, 1, blocks});
  NodeDraft conv(with, "Conv", channels.name());
  conv.SetInput(1, kernels.name());
  if (with.HasInput(2)) {
    const Term bias = TRY(FixedInput(with, 2)).Reshape({shape[0], 1});
    conv.SetInput(2, bias.Expand({shape[0], phases}).Reshape({shape[0] * phases}).name());
  }
  conv.Set("group", {IntAttribute(with.node(), "group", 1)});
  WriteWindows(conv, {{}, {.kernel = taps}});
  with.RestrictToFiniteValues();
  return Term(with, conv.Add()[0])
      .Slice(3, 0, given)
      .Reshape({batch, shape[0], phases, given})
      .MoveAxis(2, 3)
      .Reshape({batch, shape[0], 1, given * phases})
      .Slice(3, 0, window.places)
      .Give();
}

}  // namespace opgrid
