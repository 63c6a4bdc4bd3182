// AveragePool(x: [1, 8, 7, 7], kernel=[64, 64], ceil_mode=1)  =>  GlobalAveragePool(x)
//
// Pools as global pools, convolutions, smaller pools, or the Max of shifted Slices. The shape must
// be fixed, and a MaxPool must not give its indices.

#include <algorithm>
#include <ranges>
#include <utility>

#include "graph/rewrites/registry.h"
#include "graph/rewrites/sliding.h"
#include "graph/rewrites/term.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

Expected<std::vector<Window>> ReadPool(Replacement& with) {
  TRY(FixedFloatInput(with));
  if (with.HasOutput(1)) return Invalid("it gives the indices too");
  return ReadWindows(with);
}

bool IsMaxPool(const Replacement& with) { return with.node().op_type() == "MaxPool"; }

/// Turns sums over the windows, each already divided by `divided`, into the AveragePool's means.
Term DivideByCounts(const Replacement& with, const std::vector<Window>& windows, const Term& sums,
                    int64_t divided = 1) {
  const bool counts_padding = IntAttribute(with.node(), "count_include_pad") != 0;
  Sizes shape = {1, 1};
  for (const Window& window : windows) shape.push_back(window.places);
  std::vector<Number> factors(Product(shape), divided);
  for (auto&& [index, factor] : std::views::enumerate(factors)) {
    int64_t rest = index;
    for (const Window& window : windows | std::views::reverse) {
      const int64_t place = std::exchange(rest, rest / window.places) % window.places;
      factor /= counts_padding ? window.Covers(place, -window.before, window.length + window.after)
                               : window.Covers(place, 0, window.length);
    }
  }
  const auto [least, most] = std::ranges::minmax(factors);
  if (most - least < most * 1e-12L) return sums * static_cast<float>(most);
  return sums * sums.Table(shape, [&](int64_t at) { return factors[at]; });
}

std::vector<Window> WithoutPads(std::vector<Window> windows) {
  for (Window& window : windows) window.before = window.after = 0;
  return windows;
}

/// The next stage for one axis, which takes its share out of `rest`.
Window TakeStage(Window& rest) {
  constexpr int64_t kLargestStage = 7;
  if (rest.stride == 1 && rest.kernel > 1) {
    const int64_t reach = std::min<int64_t>(2, rest.kernel - 1);
    const auto share = [&](int64_t pad) {
      return (pad * reach + rest.kernel - 2) / (rest.kernel - 1);
    };
    const Window stage{
        .kernel = reach + 1, .before = share(rest.before), .after = share(rest.after)};
    rest.kernel -= reach;
    rest.before -= stage.before;
    rest.after -= stage.after;
    return stage;
  }
  int64_t factor = std::min(kLargestStage, rest.kernel);
  while (rest.kernel % factor != 0) --factor;
  if (factor == 1) factor = rest.kernel;
  rest.stride = rest.kernel /= factor;
  return {.kernel = factor, .stride = factor};
}

}  // namespace

Expected<> PoolToGlobal(Replacement& with) {
  const std::vector<Window> windows = TRY(ReadPool(with));
  int64_t elements = 1;
  for (const Window& window : windows) {
    if (window.places > 1 || window.Covers(0, 0, window.length) < window.length) {
      return Invalid("its window does not cover the whole map");
    }
    elements *= window.length;
  }
  const Term pooled = InputTerm(with, 0).Call("Global" + with.node().op_type());
  return (IsMaxPool(with) ? pooled : DivideByCounts(with, windows, pooled, elements)).Give();
}

Expected<> PadBeforehand(Replacement& with) {
  const bool is_conv = with.node().op_type() == "Conv";
  const std::vector<Window> windows = TRY(is_conv ? ReadWindows(with) : ReadPool(with));
  const Sizes pads = PadsOf(windows);
  if (std::ranges::max(pads) == 0) return Invalid("it has no padding");
  const Term x = InputTerm(with, 0);
  if (is_conv) {
    NodeDraft conv(with);
    conv.SetInput(0, x.Pad(pads).name());
    WriteWindows(conv, WithoutPads(windows));
    return conv.Replace("");
  }
  if (!IsMaxPool(with)) {
    const Term means = AddPool(with, "AveragePool", x.Pad(pads), WithoutPads(windows));
    return DivideByCounts(with, windows, means, CountTaps(windows)).Give();
  }
  // A copy of the edge never changes the largest element of a window that has no gaps.
  if (std::ranges::max(windows, {}, &Window::dilation).dilation > 1)
    return Invalid("it is dilated");
  return AddPool(with, "MaxPool", x.Pad(pads, "edge"), WithoutPads(windows)).Give();
}

Expected<> PoolToConv(Replacement& with) {
  const std::vector<Window> windows = TRY(ReadPool(with));
  const Term x = InputTerm(with, 0);
  const bool is_norm = with.node().op_type() == "LpPool";
  const auto order = static_cast<double>(IntAttribute(with.node(), "p", 2));
  const int64_t taps = is_norm ? 1 : CountTaps(windows);
  Sizes shape = {x.size(1), 1};
  std::vector<Window> padded = windows;
  for (Window& window : padded) {
    shape.push_back(window.kernel);
    window.after += std::max<int64_t>(0, window.Overhang());
  }
  NodeDraft conv(with, "Conv", (is_norm ? x.Call("Abs").Call("Pow", {x.Scalar(order)}) : x).name());
  conv.SetInput(1, x.Table(shape, [&](int64_t) { return Number{1} / taps; }).name());
  conv.Set("group", {x.size(1)});
  WriteWindows(conv, padded);
  const Term sums(with, conv.Add()[0]);
  return (is_norm ? sums.Call("Pow", {x.Scalar(1 / order)})
                  : DivideByCounts(with, windows, sums, taps))
      .Give();
}

Expected<> PoolByTaps(Replacement& with) {
  constexpr int64_t kLongestKernel = 32;
  const std::vector<Window> windows = TRY(ReadPool(with));
  Term x = InputTerm(with, 0);
  if (!IsMaxPool(with)) x = x.Pad(PadsOf(windows));
  Sizes shape = x.shape();
  for (const auto& [index, window] : std::views::enumerate(windows)) {
    if (window.kernel > kLongestKernel)
      return Invalid("its kernel is longer than {}", kLongestKernel);
    const Term view = shape.size() == 4 ? x : x.Reshape(shape).Around(index + 2, index + 3);
    for (const int64_t tap : CountUp(window.kernel)) {
      const Term taken = view.Pick(
          shape.size() == 4 ? index + 2 : 2,
          IsMaxPool(with) ? TRY(RealPositionsOfTap(window, tap)) : PositionsOfTap(window, tap));
      x = tap == 0 ? taken : x.Call(IsMaxPool(with) ? "Max" : "Add", {taken});
    }
    shape[index + 2] = window.places;
  }
  x = x.Reshape(shape);
  return (IsMaxPool(with) ? x : DivideByCounts(with, windows, x)).Give();
}

Expected<> PoolInStages(Replacement& with) {
  const std::string_view op =
      with.node().op_type().ends_with("MaxPool") ? "MaxPool" : "AveragePool";
  Term x = TRY(FixedFloatInput(with));
  std::vector<Window> rest;
  if (with.node().op_type().starts_with("Global")) {
    for (const int64_t length : x.shape() | std::views::drop(2))
      rest.push_back({length, length, length});
  } else {
    rest = TRY(ReadPool(with));
    for (Window& window : rest) {
      const bool is_padded = window.before + window.after > 0;
      if (window.places == 1 && !is_padded) window.stride = window.kernel;
      const bool tiles = window.stride == window.kernel && !is_padded && !window.Overhangs();
      const bool may_overlap = window.stride == 1 && op == "MaxPool";
      if (window.dilation > 1 || (!tiles && !may_overlap)) {
        return Invalid("its windows overlap in a way that smaller pools cannot give");
      }
    }
  }
  int stages = 0;
  for (; CountTaps(rest) > 1; ++stages) {
    x = AddPool(with, op, x, {std::from_range, rest | std::views::transform(TakeStage)});
  }
  return stages > 1 ? x.Give() : Invalid("its kernel is small, or has no small factor");
}

}  // namespace opgrid
