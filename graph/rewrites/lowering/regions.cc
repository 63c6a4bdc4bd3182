// RoiAlign(x, boxes)         =>  two MatMuls with the weights of each box's rows and columns
// DeformConv(x, w, offsets)  =>  Conv(GridSample(x, each tap's place plus its offset), w as 1 by 1)
//
// The boxes and offsets may be fed. The shapes must be fixed.

#include <functional>

#include "graph/rewrites/registry.h"
#include "graph/rewrites/sliding.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

constexpr int64_t kMostRegionElements = int64_t{1} << 25;

/// Where each box is sampled along the height (2) or the width (3), as [1, boxes, samples, 1].
Term SamplePlaces(const NodeDraft& align, const Term& boxes, int64_t axis, int64_t samples) {
  const bool is_centred = align.Text("coordinate_transformation_mode") == "half_pixel";
  const Term corners = boxes.Reshape({1, boxes.size(0), 1, 4}) * align.Real("spatial_scale");
  const Term start = corners.Slice(3, 3 - axis, 4 - axis);
  Term size = corners.Slice(3, 5 - axis, 6 - axis) - start;
  if (!is_centred) size = (size - 1).Call("Relu") + 1;
  const Term shares = boxes.Table({1, 1, samples, 1}, [&](int64_t at) {
    return (static_cast<double>(at) + 0.5) / static_cast<double>(samples);
  });
  return size * shares + (start - (is_centred ? 0.5 : 0));
}

/// The weight of each row or column in each bin, as [1, boxes, bins, rows]. The rows are those of
/// all images, one after another.
Expected<Term> BinWeights(Replacement& with, int64_t axis, int64_t bins, int64_t ratio) {
  const Term x = InputTerm(with, 0);
  const Term boxes = TRY(FixedFloatInput(with, 1));
  const auto length = static_cast<double>(x.size(axis));
  const Term places = SamplePlaces(NodeDraft(with), boxes, axis, bins * ratio);
  const Term is_inside = 1 - ((-1 - places).Call("Relu") + (places - length).Call("Relu")).Step();
  Term inside = places.Clip(0, length - 1);
  const int64_t images = axis == 2 ? x.size(0) : 1;
  if (images > 1) {
    const Term image = TRY(FixedInput(with, 2)).Cast(x.fact().element_type());
    inside = inside + image.Reshape({1, boxes.size(0), 1, 1}) * length;
  }
  const int64_t rows = images * x.size(axis);
  const Term distances = (inside + x.Table({1, 1, 1, rows}, std::negate())).Call("Abs");
  return ((1 - distances).Call("Relu") * is_inside)
      .Reshape({1, boxes.size(0) * bins, ratio, rows})
      .Reduce("ReduceMean", {2})
      .Reshape({1, boxes.size(0), bins, rows});
}

}  // namespace

Expected<> RegionsToMatMul(Replacement& with) {
  const Term x = TRY(FixedFloatInput(with));
  const Sizes output = TRY(with.OutputShape());
  const int64_t ratio = IntAttribute(with.node(), "sampling_ratio");
  if (StringAttribute(with.node(), "mode", "avg") != "avg" || ratio < 1) {
    return Invalid("it takes the largest sample, or the boxes decide the number of samples");
  }
  const int64_t boxes = output[0];
  const int64_t channels = output[1];
  const int64_t width = output[3];
  const int64_t rows = x.size(0) * x.size(2);
  if (rows * channels * boxes * width > kMostRegionElements) return Invalid("its map is too large");
  with.RestrictToFiniteValues();
  const Term across = TRY(BinWeights(with, 3, width, ratio)).Reshape({boxes * width, x.size(3)});
  const Term columns = x.MoveAxis(1, 2)
                           .Reshape({rows * channels, x.size(3)})
                           .Call("MatMul", {across.Transpose({1, 0})})
                           .Reshape({1, rows * channels, boxes, width})
                           .MoveAxis(2, 1)
                           .Reshape({1, boxes, rows, channels * width});
  return TRY(BinWeights(with, 2, output[2], ratio))
      .Call("MatMul", {columns})
      .Reshape({boxes, output[2], channels, width})
      .MoveAxis(2, 1)
      .Give();
}

Expected<> DeformedToGrid(Replacement& with) {
  const Term x = TRY(FixedFloatInput(with));
  const Term weights = TRY(FixedFloatInput(with, 1));
  const Term offsets = TRY(FixedFloatInput(with, 2));
  if (x.shape().size() != 4) return Invalid("it is not two-dimensional");
  const auto entry = [&](std::string_view name, int64_t axis, int64_t otherwise) {
    const Sizes list = IntsAttribute(with.node(), name);
    return list.empty() ? otherwise : list.at(axis);
  };
  const int64_t maps = x.size(0) * IntAttribute(with.node(), "offset_group", 1);
  const int64_t taps = weights.size(2) * weights.size(3);
  const int64_t width = offsets.size(3);
  const int64_t places = offsets.size(2) * width;
  const Term pairs = offsets.Reshape({maps, taps, 2, places});
  // A grid runs from -1 to 1, and names the column first.
  std::vector<Term> coordinates;
  for (const int64_t axis : {1, 0}) {
    const Term usual = x.Table({1, taps, 1, places}, [&](int64_t at) {
      const int64_t tap = axis == 0 ? at / places / weights.size(3) : at / places % weights.size(3);
      const int64_t place = axis == 0 ? at % places / width : at % width;
      return place * entry("strides", axis, 1) + tap * entry("dilations", axis, 1) -
             entry("pads", axis, 0) + Number{0.5};
    });
    const double step = 2 / static_cast<double>(x.size(axis + 2));
    coordinates.push_back(
        ((pairs.Slice(2, axis, axis + 1) + usual) * step - 1).Reshape({maps, taps, places, 1}));
  }
  Term sampled = x.Reshape({maps, x.size(0) * x.size(1) / maps, x.size(2), x.size(3)})
                     .Call("GridSample", {Term::Concat(coordinates, 3)});
  if (with.HasInput(4)) {
    sampled = sampled * TRY(FixedFloatInput(with, 4)).Reshape({maps, 1, taps, places});
  }
  NodeDraft conv(with, "Conv",
                 sampled.Reshape({x.size(0), x.size(1) * taps, offsets.size(2), width}).name());
  conv.SetInput(1, weights.Reshape({weights.size(0), weights.size(1) * taps, 1, 1}).name());
  if (with.HasInput(3)) conv.SetInput(2, with.node().input(3));
  conv.Set("group", {IntAttribute(with.node(), "group", 1)});
  WriteWindows(conv, {{}, {}});
  return Term(with, conv.Add()[0]).Give();
}

}  // namespace opgrid
