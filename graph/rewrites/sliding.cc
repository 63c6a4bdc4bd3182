#include "graph/rewrites/sliding.h"

#include <algorithm>
#include <ranges>

#include "shared/models/traversal.h"

namespace opgrid {

Expected<std::vector<Window>> ReadWindows(Replacement& with) {
  const onnx::NodeProto& node = with.node();
  Fragment fragment{.nodes = {node}};
  for (int slot = 0; slot < std::min(node.input_size(), 2); ++slot) {
    fragment.operands.push_back(
        {.value = {.shape = TRY(with.ShapeOf(slot))}, .name = node.input(slot)});
  }
  std::vector<Window> windows = WindowsOf(fragment);
  if (windows.empty()) return Invalid("its window does not fit its input");
  return windows;
}

Expected<std::vector<Window>> ReadTransposedWindows(Replacement& with) {
  const onnx::NodeProto& node = with.node();
  const Sizes input = TRY(with.ShapeOf(0));
  const Sizes weights = TRY(with.ShapeOf(1));
  const Sizes output = TRY(with.OutputShape());
  const auto entry = [&](std::string_view name, size_t axis, int64_t otherwise) {
    const Sizes list = IntsAttribute(node, name);
    return list.empty() ? otherwise : list.at(axis);
  };
  const std::string_view mode = StringAttribute(node, "auto_pad");
  std::vector<Window> windows;
  for (size_t axis = 0; axis + 2 < input.size(); ++axis) {
    Window& window = windows.emplace_back(input[axis + 2], weights.at(axis + 2),
                                          entry("strides", axis, 1), entry("dilations", axis, 1));
    window.places = output.at(axis + 2);
    const int64_t spare = (window.length - 1) * window.stride + window.Extent() - window.places;
    window.before = entry("pads", axis, 0);
    if (mode.starts_with("SAME") || FindAttribute(node, "output_shape") != nullptr) {
      const int64_t total = std::max<int64_t>(0, spare + entry("output_padding", axis, 0));
      window.before = mode == "SAME_UPPER" ? total / 2 : total - total / 2;
    }
    window.after = spare - window.before;
  }
  return windows;
}

Sizes PadsOf(const std::vector<Window>& windows) {
  Sizes pads = {0, 0};
  for (const Window& window : windows) pads.push_back(window.before);
  pads.insert(pads.end(), {0, 0});
  for (const Window& window : windows) {
    pads.push_back(std::max<int64_t>(0, window.after + window.Overhang()));
  }
  return pads;
}

void WriteWindows(NodeDraft& draft, const std::vector<Window>& windows) {
  const auto each = [&](int64_t Window::* field) {
    return Sizes(std::from_range, windows | std::views::transform(field));
  };
  Sizes pads = each(&Window::before);
  pads.append_range(each(&Window::after));
  for (const char* name : {"auto_pad", "ceil_mode", "dilations"}) draft.Remove(name);
  draft.Set("kernel_shape", each(&Window::kernel));
  draft.Set("strides", each(&Window::stride));
  draft.Set("pads", pads);
  const bool is_dilated = std::ranges::max(each(&Window::dilation)) > 1;
  if (is_dilated || draft.node().op_type().starts_with("Conv")) {
    draft.Set("dilations", each(&Window::dilation));
  }
}

Term AddPool(Replacement& with, std::string_view op, const Term& x,
             const std::vector<Window>& windows) {
  NodeDraft pool(with, op, x.name());
  WriteWindows(pool, windows);
  return {with, pool.Add()[0]};
}

Sizes PositionsOfTap(const Window& window, int64_t tap) {
  Sizes positions = CountUp(window.places);
  for (int64_t& place : positions) place = place * window.stride + tap * window.dilation;
  return positions;
}

Expected<Sizes> RealPositionsOfTap(const Window& window, int64_t tap) {
  Sizes positions = PositionsOfTap(window, tap);
  for (auto&& [place, position] : std::views::enumerate(positions)) {
    if (window.Covers(place, 0, window.length) == 0) return Invalid("a window holds only padding");
    for (position -= window.before; position < 0;) position += window.dilation;
    while (position >= window.length) position -= window.dilation;
  }
  return positions;
}

int64_t CountTaps(const std::vector<Window>& windows) {
  int64_t taps = 1;
  for (const Window& window : windows) taps *= window.kernel;
  return taps;
}

}  // namespace opgrid
