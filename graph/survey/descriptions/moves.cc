// Operators that rearrange, cut or join tensors in a way that their settings fix.

#include <algorithm>
#include <map>
#include <ranges>
#include <vector>

#include "graph/survey/description.h"

namespace opgrid {
namespace {

void Reshape(NodeSketch& s) {
  const Sizes shape = s.Shape("4|3;2|5;1|6");
  const int64_t rank = s.Number("new rank", "3|2|5;4|1;6");
  Sizes target(rank - 1, 2);
  if (rank > 1) target[0] = shape[0];
  target.push_back(CountElements(shape) / CountElements(target));
  const std::string written = s.Word("written with", "sizes;-1|0");
  if (written == "-1") target.back() = -1;
  if (written == "0") target[0] = 0;
  s.Input(MovedData(s, shape));
  s.Set("shape", target);
  s.Vary("allowzero", "absent;1");
}

void Flatten(NodeSketch& s) {
  s.Input(MovedData(s, s.Shape("4;3|5;2|6")));
  s.Vary("axis", "1;0|2|-1");
}

void Squeeze(NodeSketch& s) {
  Sizes shape = s.Shape("4;3|5;6");
  const int64_t axis = s.Number("axis", "2|-1|0;1|3");
  s.Require(axis < std::ssize(shape));
  shape.at((axis + std::ssize(shape)) % std::ssize(shape)) = 1;
  s.Input(MovedData(s, shape));
  if (s.Word("axes", "written;absent") == "written") s.Set("axes", Sizes{axis});
}

void Unsqueeze(NodeSketch& s) {
  s.Input(MovedData(s, s.Shape("3;2|4;1|0|5")));
  s.Vary("axes", "[2]|[0]|[-1];[1]|[0,2];[3,1]");
}

void Transpose(NodeSketch& s) {
  s.Size("width", "10;8200;1|2050|33000");
  const Sizes shape = s.Shape("4|3|5;2|6");
  const std::string order =
      s.Word("order",
             "channels last|last two swapped|channels first;first two swapped|"
             "second and third swapped|reversed|absent");
  Sizes perm(std::from_range, std::views::iota(int64_t{0}, std::ssize(shape)));
  const auto after_batch = perm.begin() + 1;
  if (order == "channels last") std::rotate(after_batch, after_batch + 1, perm.end());
  if (order == "channels first") std::rotate(after_batch, perm.end() - 1, perm.end());
  if (order == "last two swapped" || (order == "channels last" && perm.size() == 2))
    std::swap(perm.back(), perm.end()[-2]);
  if (order == "first two swapped") std::swap(perm[0], perm[1]);
  if (order == "second and third swapped" && perm.size() > 2) std::swap(perm[1], perm[2]);
  if (order == "reversed" || order == "absent") std::ranges::reverse(perm);
  s.Require(!std::ranges::is_sorted(perm));
  s.Input(MovedData(s, shape));
  if (order != "absent") s.Set("perm", perm);
}

void Concat(NodeSketch& s) {
  Sizes shape = s.Shape("4|3;2|5;1|6");
  const size_t axis = s.VaryAxis(shape, "1|-1|0;2|3");
  const bool is_uneven = s.Word("parts", "equal|unequal") == "unequal";
  const bool has_constant = s.Yes("a constant input", "no;yes");
  const int64_t inputs = s.Size("inputs", "2;1|5;33");
  for (int64_t index = 0; index < inputs; ++index) {
    s.Input(MovedData(s, shape), has_constant && index == 1);
    if (is_uneven) shape[axis] = 3;
  }
}

void Split(NodeSketch& s) {
  Sizes shape = s.Shape("4|3;2|5;1");
  const size_t axis = s.VaryAxis(shape, "1|-1;0|2|3");
  const int64_t outputs = s.Size("outputs", "2;3|1;33");
  const std::string parts = s.Word("parts", "equal|unequal;not written");
  Sizes sizes(outputs, 4);
  if (parts == "unequal") sizes[0] = 3;
  shape[axis] = std::ranges::fold_left(sizes, int64_t{0}, std::plus());
  s.Input(MovedData(s, shape));
  if (parts != "not written") {
    s.Set("split", sizes);
  } else if (s.Has("num_outputs")) {
    s.Set("num_outputs", outputs);
  }
  s.Outputs(std::string(outputs, 'y'));
}

void Slice(NodeSketch& s) {
  const Sizes shape = s.Shape("4|3;2|5;1|6");
  const int64_t axis = s.Number("axis", "1|-1;2|0|3");
  const int64_t step = s.Number("step", "1|2|-1;3;-2");
  const std::string bounds = s.Word("bounds", "inside|from the end;past the end");
  Sizes axes = {axis};
  if (s.Number("axes", "1;2") == 2) axes.push_back(2);
  s.Require(axis < std::ssize(shape) && axes.back() < std::ssize(shape));
  s.Require(axis >= 0 || s.opset() >= 11);
  Sizes input = shape;
  if (axis == 0) input[0] = std::max<int64_t>(input[0], 6);
  std::pair<int64_t, int64_t> range = {1, 5};
  if (bounds == "from the end") range = {-5, -1};
  if (step < 0) std::swap(range.first, range.second);
  if (bounds == "past the end") range.second = step < 0 ? INT32_MIN : INT32_MAX;
  s.Input(MovedData(s, input));
  s.Set("starts", Sizes(axes.size(), range.first));
  s.Set("ends", Sizes(axes.size(), range.second));
  s.Set("axes", axes);
  if (step != 1 || s.Word("steps", "written;absent") == "written")
    s.Set("steps", Sizes(axes.size(), step), step == 1);
}

void Pad(NodeSketch& s) {
  Sizes shape = s.Shape("4|3;5;2");
  const nlohmann::json mode = s.Vary("mode", "constant|reflect|edge;wrap");
  s.Require(mode != "wrap" || s.opset() >= 19);
  const std::string where = s.Word("padded", "the last two axes|their ends;the channels;the batch");
  const int64_t amount = s.Size("amount", "2;1|40");
  const bool crops = s.Yes("negative pads", "no;yes");
  const size_t rank = shape.size();
  Sizes pads(2 * rank);
  for (size_t axis = 0; axis < rank; ++axis) {
    const bool is_padded = where == "the channels" ? axis == 1
                           : where == "the batch"  ? axis == 0
                                                   : axis + 2 >= rank && axis != 1;
    if (!is_padded) continue;
    // A reflection needs more elements than it adds.
    if (mode != "constant" || crops) shape[axis] = std::max(shape[axis], (2 * amount) + 1);
    pads[rank + axis] = crops ? -amount : amount;
    if (where != "their ends") pads[axis] = pads[rank + axis];
  }
  s.Input(MovedData(s, shape));
  s.Set("pads", pads);
  const int64_t value = s.Number("constant_value", "0;3");
  if (value != 0) s.Set(s.Has("value") ? "value" : "constant_value", value);
}

/// Which of the axes the choice "along" names.
std::vector<bool> ChooseAxes(Sketch& s, size_t rank) {
  const std::string along =
      s.Word("along", "the channels|the last axis|the rows;the batch|all axes");
  std::vector<bool> chosen(rank, along == "all axes");
  const std::map<std::string, size_t> axes = {
      {"the batch", 0}, {"the channels", 1}, {"the rows", rank - 2}, {"the last axis", rank - 1}};
  if (axes.contains(along)) chosen.at(axes.at(along)) = true;
  return chosen;
}

void Tile(NodeSketch& s) {
  const Sizes shape = s.Shape("4|3;2|5");
  const int64_t copies = s.Size("copies", "2;3;33");
  Sizes repeats;
  for (const bool is_chosen : ChooseAxes(s, shape.size()))
    repeats.push_back(is_chosen ? copies : 1);
  s.Input(MovedData(s, shape));
  s.Set("repeats", repeats);
}

void Expand(NodeSketch& s) {
  Sizes shape = s.Shape("4|3;2|5");
  Sizes target = shape;
  const bool has_ones = s.Word("other sizes", "written;1") == "1";
  for (const auto& [axis, is_chosen] : std::views::enumerate(ChooseAxes(s, shape.size()))) {
    target[axis] = is_chosen ? std::max<int64_t>(shape[axis], 3) : (has_ones ? 1 : shape[axis]);
    if (is_chosen) shape[axis] = 1;
  }
  if (s.Yes("a new axis", "no;yes")) target.insert(target.begin(), 2);
  s.Input(MovedData(s, shape));
  s.Set("shape", target);
}

void Blocks(NodeSketch& s) {
  const int64_t block = s.Size("blocksize", "2|3;4;9");
  s.Set("blocksize", block);
  Sizes shape = s.Shape("4");
  if (s.op() == "DepthToSpace") {
    s.Vary("mode", "DCR|CRD");
    shape[1] *= block * block;
  } else {
    shape[2] *= block;
    shape[3] *= block;
  }
  s.Input(MovedData(s, shape));
}

void CenterCropPad(NodeSketch& s) {
  s.Input(MovedData(s, s.Shape("4")));
  s.Vary("shape", "[4,7]|[9,12];[4,13]");
  s.Vary("axes", "[2,3];[-1,-2]");
}

void Trilu(NodeSketch& s) {
  s.Input(MovedData(s, s.Shape("4|2;3")));
  s.Vary("k", "absent|1;-1");
}

void ShapeOf(NodeSketch& s) {
  s.AllowWeakness();
  s.Input(MovedData(s, s.Shape()));
  if (s.op() != "Shape") return;
  s.Vary("start", "absent|1;-2");
  s.Vary("end", "absent;-1");
}

}  // namespace

std::span<const OperatorDescription> DescribeMoves() {
  static constexpr auto kTable = std::to_array<OperatorDescription>({
      {"Reshape", Reshape},
      {"Flatten", Flatten},
      {"Squeeze", Squeeze},
      {"Unsqueeze", Unsqueeze},
      {"Transpose", Transpose},
      {"Concat", Concat},
      {"Split", Split},
      {"Slice", Slice},
      {"Pad", Pad},
      {"Tile", Tile},
      {"Expand", Expand},
      {"DepthToSpace SpaceToDepth", Blocks},
      {"CenterCropPad", CenterCropPad, Use::kRare},
      {"Trilu", Trilu, Use::kRare},
      {"Shape Size", ShapeOf, Use::kRare},
  });
  return kTable;
}

}  // namespace opgrid
