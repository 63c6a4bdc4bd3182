// Convolutions and pools.

#include <algorithm>
#include <ranges>

#include "graph/survey/description.h"

namespace opgrid {
namespace {

/// Sets "group", and gives the weights' shape with the output's channels first.
Sizes GroupedKernel(NodeSketch& s, const Window& window) {
  const std::string kind = s.Word("group", "1|depthwise|2;;depthwise with 2 outputs each");
  const int64_t channels = window.input[1];
  const bool is_depthwise = kind.starts_with("depthwise");
  const int64_t group = is_depthwise ? channels : std::stoll(kind);
  const int64_t outputs = s.Size("output channels", "12;1;3|8200");
  s.Require(channels % group == 0);
  s.Set("group", group);
  Sizes shape = {is_depthwise ? channels * (kind == "depthwise" ? 1 : 2) : outputs,
                 channels / group};
  s.Require(shape[0] % group == 0);
  shape.append_range(window.kernel);
  return shape;
}

void Conv(NodeSketch& s) {
  s.Size("channels", "8;3|2050;1|8200");
  s.Size("width", "10|1;4100;2|2050|8200|33000");
  const Window window = DescribeWindow(s);
  const Sizes kernel = GroupedKernel(s, window);
  s.Input(s.Data(window.input));
  s.Weight(s.Weights(kernel, CountElements(kernel) / kernel[0]));
  if (s.Yes("bias", "yes;no")) s.Weight(s.Weights({kernel[0]}));
}

void ConvTranspose(NodeSketch& s) {
  s.Size("kernel", "3|2|4;15;1|7|33");
  s.Size("stride", "2|1;3|8;4|17");
  s.Word("padding", "even|none;uneven|SAME_UPPER;SAME_LOWER|VALID");
  s.Size("dilation", "1;2;3");
  s.Word("group", "1|depthwise;2");
  const Window window = DescribeWindow(s);
  Sizes kernel = GroupedKernel(s, window);
  const int64_t outputs = kernel[0];
  kernel[1] = outputs / (window.input[1] / std::max<int64_t>(kernel[1], 1));
  kernel[0] = window.input[1];
  if (s.Number("output_padding", "0|1") == 1) {
    // ONNX does not say how it combines with automatic padding.
    s.Require(window.stride > 1 && !s.Word("padding", "even").starts_with("SAME"));
    s.Set("output_padding", Sizes(window.kernel.size(), 1));
  }
  s.Input(s.Data(window.input));
  s.Weight(s.Weights(kernel, CountElements(kernel) / outputs));
  if (s.Yes("bias", "yes;no")) s.Weight(s.Weights({outputs}));
}

void DeformConv(NodeSketch& s) {
  const int64_t groups = s.Vary("offset_group", "1|2");
  s.Set("group", 1);
  s.Set("pads", {1, 1, 1, 1});
  s.Input(s.Data({1, 4, 6, 10}));
  s.Weight(s.Weights({8, 4, 3, 3}, 36));
  s.Input(s.Random(s.Type(), {1, groups * 18, 6, 10}, {-1.5, 1.5}));
  s.Weight(s.Weights({8}));
  if (s.Yes("mask", "no|yes")) s.Input(s.Random(s.Type(), {1, groups * 9, 6, 10}, {0, 1}));
}

void CausalConv(NodeSketch& s) {
  const int64_t kernel = s.Size("kernel", "4|2");
  s.Vary("activation", "none|silu");
  s.Input(s.Data({1, 8, 10}));
  s.Weight(s.Weights({8, 1, kernel}, kernel));
  s.Weight(s.Weights({8}));
  if (s.Yes("state", "no|yes")) s.Input(s.Data({1, 8, kernel - 1}));
  s.Outputs("yy");
}

void Pool(NodeSketch& s) {
  s.Number("rank", "4;3|5");
  s.Size("kernel", "3|2;7|15;1|5|11|33");
  s.Size("stride", "2|1;3|9;17");
  s.Size("dilation", "1;2;3");
  s.Word("padding", "even|none|uneven|SAME_UPPER;SAME_LOWER;VALID");
  s.Size("width", "10;1|9;2050|8200");
  s.Word("values", "ordinary;;large|ties");
  if (s.op() == "LpPool") s.Vary("p", "2|1;3");
  s.Leave("storage_order");
  s.Input(s.Data(DescribeWindow(s).input));
  if (s.op() == "MaxPool" && s.Yes("indices", "no;yes")) s.Outputs("yy");
}

void GlobalPool(NodeSketch& s) {
  s.Size("width", "10;1|300;2050|8200|33000");
  if (s.op() == "GlobalLpPool") s.Vary("p", "2|1;3");
  s.Input(s.Data(s.Shape("4;3|5")));
}

void MaxUnpool(NodeSketch& s) {
  const Sizes shape = {s.Size("batch", "1|2"), 8, 3, 5};
  s.Set("kernel_shape", {2, 2});
  s.Set("strides", {2, 2});
  s.Input(MovedData(s, shape));
  // One place in each window, counted through the whole output.
  const Value places = s.Random(kInt64, shape, {0, 3});
  s.Input(s.Tensor(kInt64, shape, [&](size_t at) {
    const auto place = static_cast<size_t>(places.At(at));
    return (at / 5 * 2 + place / 2) * 10 + at % 5 * 2 + place % 2;
  }));
}

void Col2Im(NodeSketch& s) {
  const int64_t stride = s.Size("stride", "1|2");
  const int64_t blocks = ((6 - 2) / stride + 1) * ((10 - 2) / stride + 1);
  s.Input(s.Data({1, int64_t{3} * 4, blocks}));
  s.Set("image_shape", {6, 10});
  s.Set("block_shape", {2, 2});
  s.Set("strides", {stride, stride}, stride == 1);
}

void SetPadding(NodeSketch& s, const Sizes& reach) {
  const std::string padding =
      s.Word("padding", "even|uneven|SAME_UPPER|SAME_LOWER;none|VALID;wider than needed");
  if (padding.starts_with("SAME") || padding == "VALID") return s.Set("auto_pad", padding);
  Sizes pads;
  for (const bool is_end : {false, true}) {
    for (const int64_t length : reach) {
      int64_t pad = padding == "none" || (padding == "uneven" && !is_end) ? 0 : length / 2;
      if (padding == "wider than needed") pad = length;
      pads.push_back(pad);
    }
  }
  s.Set("pads", pads, std::ranges::max(pads) == 0);
}

}  // namespace

Window DescribeWindow(NodeSketch& s) {
  // Importers know that the exporters pad in different ways.
  s.Word("producer", "pytorch;none;tf2onnx");
  Window window{.input = s.Shape("4|3;5"), .stride = s.Size("stride", "1|2;3|9;4|17")};
  const size_t axes = window.input.size() - 2;
  window.kernel.assign(axes, s.Size("kernel", "3|2;1|7|15|33;5|11|31|65"));
  // The reference would need a gigabyte for a larger cube.
  s.Require(axes < 3 || window.kernel.back() <= 7);
  if (s.Word("window", "square;one row") == "one row") window.kernel.front() = 1;
  const int64_t dilation = s.Size("dilation", "1|2;17;3|8|33");

  Sizes reach;
  for (const auto& [axis, kernel] : std::views::enumerate(window.kernel)) {
    reach.push_back((kernel - 1) * dilation + 1);
    // A large window or stride gets an input to match.
    window.input[2 + axis] +=
        std::max<int64_t>(reach.back() - 3, 0) + (std::max<int64_t>(window.stride - 2, 0) * 2);
  }
  const bool is_implied = s.op().contains("Conv");
  if (!is_implied || s.Word("kernel_shape", "written;absent") == "written")
    s.Set("kernel_shape", window.kernel);
  s.Set("strides", Sizes(axes, window.stride), window.stride == 1);
  s.Set("dilations", Sizes(axes, dilation), dilation == 1);
  SetPadding(s, reach);
  return window;
}

std::span<const OperatorDescription> DescribeWindows() {
  static constexpr auto kTable = std::to_array<OperatorDescription>({
      {"Conv", Conv},
      {"ConvTranspose", ConvTranspose},
      {"DeformConv", DeformConv, Use::kRare},
      {"CausalConvWithState", CausalConv, Use::kRare},
      {"AveragePool MaxPool", Pool},
      {"LpPool", Pool, Use::kRare},
      {"GlobalAveragePool GlobalMaxPool", GlobalPool},
      {"GlobalLpPool", GlobalPool, Use::kRare},
      {"MaxUnpool", MaxUnpool, Use::kRare},
      {"Col2Im", Col2Im, Use::kRare},
  });
  return kTable;
}

}  // namespace opgrid
