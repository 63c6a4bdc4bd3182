#include "graph/reference/windows.h"

#include <algorithm>

#include "shared/models/traversal.h"

namespace opgrid {

int64_t Window::Covers(int64_t place, int64_t from, int64_t to) const {
  int64_t count = 0;
  for (int64_t tap = 0; tap < kernel; ++tap) {
    const int64_t at = place * stride - before + tap * dilation;
    if (at >= from && at < to) ++count;
  }
  return count;
}

std::vector<Window> WindowsOf(const Fragment& fragment) {
  const onnx::NodeProto& node = fragment.nodes[0];
  const Operand* input = fragment.Input(node, 0);
  if (input == nullptr || input->value.shape.size() < 3) return {};
  const size_t axes = input->value.shape.size() - 2;
  const auto list = [&](std::string_view name, size_t count, int64_t otherwise) {
    return FindAttribute(node, name) == nullptr ? Sizes(count, otherwise)
                                                : IntsAttribute(node, name);
  };
  Sizes kernel = IntsAttribute(node, "kernel_shape");
  if (const Operand* weight = fragment.Input(node, 1); weight && weight->value.shape.size() > 2) {
    kernel.assign(weight->value.shape.begin() + 2, weight->value.shape.end());
  }
  const Sizes strides = list("strides", axes, 1);
  const Sizes dilations = list("dilations", axes, 1);
  const Sizes pads = list("pads", 2 * axes, 0);
  const auto fits = [](const Sizes& sizes, size_t count, int64_t least) {
    return sizes.size() == count && std::ranges::all_of(sizes, [&](int64_t size) {
             return size >= least && size < 1 << 24;
           });
  };
  if (!fits(kernel, axes, 1) || !fits(strides, axes, 1) || !fits(dilations, axes, 1) ||
      !fits(pads, 2 * axes, 0)) {
    return {};
  }

  const std::string_view mode = StringAttribute(node, "auto_pad");
  std::vector<Window> windows;
  for (size_t axis = 0; axis < axes; ++axis) {
    Window window{input->value.shape[axis + 2], kernel[axis], strides[axis], dilations[axis]};
    if (mode.starts_with("SAME")) {
      window.places = (window.length + window.stride - 1) / window.stride;
      const int64_t total = std::max<int64_t>(
          0, (window.places - 1) * window.stride + window.Extent() - window.length);
      window.before = mode == "SAME_LOWER" ? (total + 1) / 2 : total / 2;
      window.after = total - window.before;
    } else {
      if (mode != "VALID")
        std::tie(window.before, window.after) = std::pair(pads[axis], pads[axes + axis]);
      const int64_t room = window.before + window.length + window.after - window.Extent();
      const bool ceil = IntAttribute(node, "ceil_mode") != 0;
      window.places = (room + window.stride + (ceil ? window.stride - 1 : 0)) / window.stride;
      const bool starts_in_padding =
          (window.places - 1) * window.stride >= window.before + window.length;
      if (ceil && starts_in_padding) --window.places;
    }
    if (window.places <= 0) return {};
    windows.push_back(window);
  }
  return windows;
}

}  // namespace opgrid
