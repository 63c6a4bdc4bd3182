#pragma once

#include "tests/graph/rewrites/rewrite_checks.h"

namespace opgrid {

/// The input and the attributes of a pool or a convolution.
struct DrawnWindows {
  Sizes input;
  Sizes kernel;
  std::string attributes;
};

struct WindowChoices {
  int64_t axes = 2;
  bool dilates = true;
  bool must_pad = false;
};

/// The input has four channels.
inline DrawnWindows DrawWindows(Draw& draw, const WindowChoices& choices) {
  DrawnWindows drawn{{draw.Int(1, 2), 4}, draw.Ints(choices.axes, 2, 3)};
  drawn.input.append_range(draw.Ints(choices.axes, 5, 8));
  const Sizes strides = draw.Ints(choices.axes, 1, 2);
  drawn.attributes =
      std::format("kernel_shape = [{}], strides = [{}]", Join(drawn.kernel), Join(strides));
  if (!choices.must_pad && draw.Int(0, 3) == 0) {
    drawn.attributes +=
        std::format(", auto_pad = \"{}\"", draw.Of({"SAME_UPPER", "SAME_LOWER", "VALID"}));
    return drawn;
  }
  Sizes pads = draw.Ints(2 * choices.axes, 0, 1);
  if (choices.must_pad) pads[0] = 1;
  drawn.attributes += std::format(", pads = [{}]", Join(pads));
  if (choices.dilates) {
    drawn.attributes += std::format(", dilations = [{}]", Join(draw.Ints(choices.axes, 1, 2)));
  }
  return drawn;
}

inline Sketch DrawPool(Draw& draw, std::string_view op, const WindowChoices& choices) {
  DrawnWindows drawn = DrawWindows(draw, choices);
  if (!drawn.attributes.contains("auto_pad") && op != "LpPool") {
    drawn.attributes += std::format(", ceil_mode = {}", draw.Int(0, 1));
  }
  // With both, the reference divides by more than the specification does.
  if (op == "AveragePool" && !drawn.attributes.contains("ceil_mode = 1")) {
    drawn.attributes += std::format(", count_include_pad = {}", draw.Int(0, 1));
  }
  return {19, Fed("x", drawn.input), {}, std::format("y = {}<{}>(x)", op, drawn.attributes)};
}

/// Conv or ConvTranspose, from four channels to six.
inline Sketch DrawConvolution(Draw& draw, std::string_view op, const WindowChoices& choices,
                              int64_t groups) {
  const DrawnWindows drawn = DrawWindows(draw, choices);
  Sizes weights = op == "Conv" ? Sizes{6, 4 / groups} : Sizes{4, 6 / groups};
  weights.append_range(drawn.kernel);
  return {13,
          Fed("x", drawn.input),
          {draw.Weights("w", weights), draw.Weights("b", {6})},
          std::format("y = {}<{}, group = {}>(x, w{})", op, drawn.attributes, groups,
                      draw.Of({"", ", b"}))};
}

}  // namespace opgrid
