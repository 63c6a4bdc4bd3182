// Operators that sample an image at other places.

#include <cmath>
#include <ranges>
#include <vector>

#include "graph/survey/description.h"

namespace opgrid {
namespace {

/// The choice "scale", for each axis after the channels.
std::vector<double> ChooseScales(Sketch& s, size_t rank, std::string_view values) {
  const std::string scale = s.Word("scale", values);
  std::vector<double> scales(rank, scale == "2 by 3" ? 2 : std::stod(scale));
  if (scale == "2 by 3") scales.back() = 3;
  scales[0] = scales[1] = 1;
  return scales;
}

void Resize(NodeSketch& s) {
  const Sizes shape = s.Shape("4;3|5");
  s.Input(MovedData(s, shape));
  const bool is_nearest = s.Vary("mode", "nearest|linear;cubic") == "nearest";
  const nlohmann::json coordinates =
      s.Vary("coordinate_transformation_mode",
             "asymmetric|half_pixel|align_corners;pytorch_half_pixel;half_pixel_symmetric|"
             "tf_crop_and_resize");
  s.Vary("nearest_mode", "floor|round_prefer_floor;ceil|round_prefer_ceil");
  for (const char* attribute : {"antialias", "exclude_outside"}) s.Vary(attribute, "absent;1");
  s.Leave("cubic_coeff_a");
  s.Leave("extrapolation_value");

  const std::vector<double> scales = ChooseScales(s, shape.size(), "2|0.5|1.5;2 by 3|9;4|17|0.25");
  s.Require(coordinates != "half_pixel_symmetric" || s.opset() >= 19);
  // ONNX does not say how integers are rounded, nor where opset 10 samples.
  s.Require(is_nearest || s.Data({}).IsFloat());
  s.Require(s.opset() > 10 || (is_nearest && scales.back() == std::round(scales.back())));
  std::vector<double> region(shape.size(), 0.0);
  region.resize(2 * shape.size(), 1.0);
  region.back() = 0.8;
  // Opset 11 has no way to leave these inputs out.
  const bool needs_all = s.opset() == 11;
  if (coordinates == "tf_crop_and_resize") {
    s.Set("roi", region);
  } else if (needs_all) {
    s.Set("roi", nlohmann::json::array());
  }
  if (s.Word("given as", "scales|sizes") == "scales") return s.Set("scales", scales);
  if (needs_all) s.Set("scales", nlohmann::json::array());
  Sizes sizes;
  for (const auto& [size, scale] : std::views::zip(shape, scales))
    sizes.push_back(static_cast<int64_t>(static_cast<double>(size) * scale));
  s.Set("sizes", sizes);
}

void Upsample(NodeSketch& s) {
  const Sizes shape = s.Shape("4;3");
  s.Input(MovedData(s, shape));
  // ONNX does not say where this operator's linear mode samples.
  s.Set("mode", "nearest");
  s.Set("scales", ChooseScales(s, shape.size(), "2|2 by 3;4"));
}

void GridSample(NodeSketch& s) {
  const std::string mode = s.Word("mode", "linear|nearest;cubic");
  s.Set("mode", s.opset() < 20 && mode != "nearest" ? "bi" + mode : mode);
  s.Vary("padding_mode", "zeros|border;reflection");
  const Sizes shape = s.Shape("4;;5");
  s.Input(MovedData(s, shape));
  const int64_t axes = std::ssize(shape) - 2;
  Sizes grid = {shape[0], 5};
  grid.resize(axes + 1, 7);
  grid.push_back(axes);
  s.Input(s.Random(s.Type(), grid, {-1.2, 1.2}), s.Word("grid", "fed;constant") == "constant");
}

void AffineGrid(NodeSketch& s) {
  const bool is_volume = s.Number("rank", "4|5") == 5;
  s.Input(s.Data(is_volume ? Sizes{1, 3, 4} : Sizes{1, 2, 3}));
  s.Set("size", is_volume ? Sizes{1, 3, 4, 6, 10} : Sizes{1, 3, 6, 10});
}

/// Rows of `lead` zeros and two corners, in an image of 16 by 16.
Value Boxes(Sketch& s, Sizes shape, size_t lead) {
  shape.push_back(static_cast<int64_t>(lead) + 4);
  const Value offsets = s.Random(s.Type(), shape, {0, 7});
  return s.Tensor(s.Type(), shape, [&](size_t at) -> Number {
    const size_t column = at % (lead + 4);
    return column < lead ? 0 : offsets.At(at) + (column - lead < 2 ? 0 : 8);
  });
}

void RoiAlign(NodeSketch& s) {
  s.Input(MovedData(s, {1, 8, 16, 16}));
  s.Input(Boxes(s, {5}, 0));
  s.Input(s.Random(kInt64, {5}, {0, 0}));
  s.Set("output_height", 3);
  s.Set("output_width", 4);
  // The references and the specification's text disagree about the mode "max".
  s.Set("mode", "avg");
  s.Vary("sampling_ratio", "2|0");
  s.Vary("spatial_scale", "1.0|0.5");
  s.Vary("coordinate_transformation_mode", "absent;half_pixel|output_half_pixel");
}

void MaxRoiPool(NodeSketch& s) {
  s.Input(MovedData(s, {1, 8, 16, 16}));
  s.Input(Boxes(s, {5}, 1));
  s.Set("pooled_shape", {2, 4});
  s.Vary("spatial_scale", "1.0|0.5");
}

void NonMaxSuppression(NodeSketch& s) {
  const int64_t boxes = s.Size("boxes", "20;;2050");
  s.Input(Boxes(s, {1, boxes}, 0));
  s.Input(s.Random(kFloat32, {1, s.Size("classes", "1|3"), boxes}, {0, 1}));
  s.Vary("max_output_boxes_per_class", "[5];[1000]");
  s.Vary("iou_threshold", "[0.5]");
  s.Vary("score_threshold", "[0.2];absent");
}

}  // namespace

std::span<const OperatorDescription> DescribeSampling() {
  static constexpr auto kTable = std::to_array<OperatorDescription>({
      {"Resize", Resize},
      {"Upsample", Upsample, Use::kRare},
      {"GridSample", GridSample},
      {"AffineGrid", AffineGrid, Use::kRare},
      {"RoiAlign", RoiAlign, Use::kRare},
      {"MaxRoiPool", MaxRoiPool, Use::kRare},
      {"NonMaxSuppression", NonMaxSuppression, Use::kRare},
  });
  return kTable;
}

}  // namespace opgrid
