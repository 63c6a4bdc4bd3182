// Operators that read or write at indices, or whose output's size follows from the data.

#include <functional>
#include <ranges>

#include "graph/survey/description.h"

namespace opgrid {
namespace {

/// Each is `at(place)`, or the same counted from the end of an axis of `length` if that is chosen.
Value Indices(Sketch& s, const Sizes& shape, int64_t length,
              const std::function<int64_t(size_t)>& at) {
  const bool is_negative = s.Yes("negative indices", "no|yes");
  s.Require(!is_negative || s.opset() >= 11);
  return s.Tensor(FindElementType(s.Word("index type", "int64;;int32"))->code, shape,
                  [&](size_t place) { return at(place) % length - (is_negative ? length : 0); });
}

Value RandomIndices(Sketch& s, const Sizes& shape, int64_t length) {
  const Value drawn = s.Random(kInt64, shape, {0, static_cast<double>(length - 1)});
  return Indices(s, shape, length, [&](size_t at) { return static_cast<int64_t>(drawn.At(at)); });
}

void Gather(NodeSketch& s) {
  s.Word("settings", "constant|fed");
  Sizes shape = s.Shape("4|2;3|5;1");
  const size_t axis = s.VaryAxis(shape, "1|0;-1|2|3");
  const auto by_rank = std::to_array<Sizes>({{}, {5}, {2, 3}});
  s.Input(MovedData(s, shape));
  s.SetTensor("indices",
              RandomIndices(s, by_rank.at(s.Number("rank of indices", "1|0;2")), shape[axis]));
}

void GatherElements(NodeSketch& s) {
  s.Word("settings", "constant|fed");
  Sizes shape = s.Shape("4;2|3;5");
  const size_t axis = s.VaryAxis(shape, "1|-1;0|2|3");
  Sizes picked = shape;
  picked[axis] = 2;
  s.Input(MovedData(s, shape));
  s.SetTensor("indices", RandomIndices(s, picked, shape[axis]));
}

void GatherND(NodeSketch& s) {
  s.Word("settings", "constant|fed");
  s.Word("index type", "int64");
  const int64_t depth = s.Number("indexed axes", "2|1");
  const bool has_batch = s.Vary("batch_dims", "0|1") == 1;
  s.Input(MovedData(s, {4, 4, 4, 10}));
  s.SetTensor("indices", RandomIndices(s, {has_batch ? 4 : 1, 5, depth}, 4));
}

void ScatterElements(NodeSketch& s) {
  s.Word("settings", "constant|fed");
  Sizes shape = s.Shape("4;2|3");
  const size_t axis = s.VaryAxis(shape, "1|-1;0|2|3");
  if (s.op() != "Scatter") s.Vary("reduction", "absent|add;mul");
  Sizes updates = shape;
  updates[axis] = 2;
  const int64_t inner = CountElements({std::from_range, shape | std::views::drop(axis + 1)});
  // The two updates of a row go to neighbouring places, so that their order does not matter.
  const auto place = [&](size_t at) {
    const auto index = static_cast<int64_t>(at);
    return (index % inner) + (index / inner);
  };
  s.Input(MovedData(s, shape));
  s.SetTensor("indices", Indices(s, updates, shape[axis], place));
  s.Input(MovedData(s, updates));
}

void ScatterND(NodeSketch& s) {
  s.Word("settings", "constant|fed");
  s.Word("index type", "int64");
  s.Vary("reduction", "absent;add;mul");
  const int64_t depth = s.Number("indexed axes", "2|1|4");
  const Sizes shape = {5, 5, 5, 5};
  Sizes updates = {3};
  updates.append_range(shape | std::views::drop(depth));
  s.Input(MovedData(s, shape));
  s.SetTensor("indices", Indices(s, {3, depth}, 5, [&](size_t at) {
                const auto index = static_cast<int64_t>(at);
                return (index / depth * 2) + (index % depth);
              }));
  s.Input(MovedData(s, updates));
}

void TensorScatter(NodeSketch& s) {
  s.Vary("mode", "linear|circular");
  s.Input(MovedData(s, {2, 4, 10, 8}));
  s.Input(MovedData(s, {2, 4, 3, 8}));
  s.Set("write_indices", {2, 5});
}

void OneHot(NodeSketch& s) {
  s.Require(s.Type() == kFloat32);
  s.Vary("axis", "-1|1;0");
  s.Input(RandomIndices(s, {1, 6}, 10));
  s.Set("depth", 10);
  s.Vary("values", "[0.0,1.0];[-1.0,3.0]");
}

void Compress(NodeSketch& s) {
  Sizes shape = s.Shape("4;2");
  const size_t axis = s.VaryAxis(shape, "1|-1");
  s.Input(MovedData(s, shape));
  s.SetTensor("condition", s.Tensor(kBool, {shape[axis]}, [](size_t at) { return at % 3 != 1; }));
}

void ReverseSequence(NodeSketch& s) {
  const bool is_time_first = s.Vary("time_axis", "0|1") == 0;
  s.Set("batch_axis", is_time_first ? 1 : 0);
  s.Input(MovedData(s, is_time_first ? Sizes{6, 2, 10} : Sizes{2, 6, 10}));
  s.Set("sequence_lens", {6, 4});
}

void ByData(NodeSketch& s) {
  s.Word("values", "ties");
  s.Input(s.Data(s.Shape("2|1;4"), {-1, 1}));
  if (s.op() == "Unique" && s.Word("outputs", "the values|all") == "all") s.Outputs("yyyy");
}

}  // namespace

std::span<const OperatorDescription> DescribeIndexing() {
  static constexpr auto kTable = std::to_array<OperatorDescription>({
      {"Gather", Gather},
      {"GatherElements", GatherElements},
      {"GatherND", GatherND, Use::kRare},
      {"Scatter ScatterElements", ScatterElements, Use::kRare},
      {"ScatterND", ScatterND},
      {"TensorScatter", TensorScatter, Use::kRare},
      {"OneHot", OneHot, Use::kRare},
      {"Compress", Compress, Use::kRare},
      {"ReverseSequence", ReverseSequence, Use::kRare},
      {"NonZero Unique", ByData, Use::kRare},
  });
  return kTable;
}

}  // namespace opgrid
