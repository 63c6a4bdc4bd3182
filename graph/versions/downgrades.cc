#include "graph/versions/downgrades.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <ranges>

#include "graph/changes/glue.h"
#include "graph/core/attributes.h"
#include "shared/models/traversal.h"
#include "shared/models/value_proto.h"

namespace opgrid {
namespace {

/// A node that is being rewritten.
struct Site {
  onnx::NodeProto node;
  onnx::GraphProto& graph;
  v1::Trial& trial;
  const std::map<std::string, Sizes>& shapes;
  std::map<std::string, onnx::TensorProto*>& constants;
  std::vector<onnx::NodeProto> before;
  std::vector<onnx::NodeProto> after;

  bool Has(int slot) const { return slot < node.input_size() && !node.input(slot).empty(); }

  Expected<Value> Constant(int slot) const {
    const auto found = Has(slot) ? constants.find(node.input(slot)) : constants.end();
    if (found == constants.end()) return Invalid("its input {} is not a constant", slot);
    return FromProto(*found->second);
  }

  Expected<Sizes> Shape(int slot) const {
    const auto found = Has(slot) ? shapes.find(node.input(slot)) : shapes.end();
    if (found == shapes.end()) return Invalid("the shape of its input {} is unknown", slot);
    return found->second;
  }

  void Set(int slot, const Value& tensor) {
    SetConstantInput(node, slot, tensor, graph);
    constants[node.input(slot)] = &*graph.mutable_initializer()->rbegin();
  }

  void DropInputsFrom(int slot) {
    while (node.input_size() > slot) node.mutable_input()->RemoveLast();
  }
};

Sizes Integers(const Value& tensor) {
  Sizes integers(tensor.count());
  for (size_t at = 0; at < integers.size(); ++at) {
    integers[at] = static_cast<int64_t>(tensor.At(at));
  }
  return integers;
}

size_t Position(int64_t axis, const Sizes& shape) {
  return static_cast<size_t>(axis < 0 ? axis + std::ssize(shape) : axis);
}

Expected<> MoveToInts(Site& site, int slot, std::string_view name) {
  if (!site.Has(slot)) return {};
  const Sizes integers = Integers(TRY(site.Constant(slot)));
  if (!integers.empty()) SetInts(site.node, name, integers);
  return {};
}

Expected<> MoveToFloat(Site& site, int slot, std::string_view name) {
  if (!site.Has(slot)) return {};
  const Value number = TRY(site.Constant(slot));
  if (number.count() != 1) return Invalid("its input {} is not one number", slot);
  SetAttribute(site.node, name, static_cast<float>(number.At(0)));
  return {};
}

Expected<> AxesAsAttribute(Site& site) {
  TRY(MoveToInts(site, 1, site.node.op_type() == "Split" ? "split" : "axes"));
  site.DropInputsFrom(1);
  if (FindAttribute(site.node, "axes") != nullptr) {
    RemoveAttribute(site.node, "noop_with_empty_axes");
  }
  return {};
}

Expected<> SplitBySizes(Site& site) {
  const int64_t parts = IntAttribute(site.node, "num_outputs");
  if (parts == 0) return {};
  RemoveAttribute(site.node, "num_outputs");
  const Sizes shape = TRY(site.Shape(0));
  const int64_t length = shape.at(Position(IntAttribute(site.node, "axis"), shape));
  Sizes sizes(parts, (length + parts - 1) / parts);
  sizes.back() = length - sizes.front() * (parts - 1);
  site.Set(1, MakeIntegers(sizes));
  return {};
}

/// Before opset 13 these work on all axes from `axis` on, taken together.
Expected<> OverTrailingAxes(Site& site) {
  onnx::NodeProto& node = site.node;
  const int64_t written = IntAttribute(node, "axis", -1);
  SetInt(node, "axis", written);
  const Expected<Sizes> known = site.Shape(0);
  if (written == -1 && !known) return {};
  const Sizes shape = TRY(known);
  const size_t axis = Position(written, shape);
  SetInt(node, "axis", std::ssize(shape) - 1);
  if (axis + 1 == shape.size()) return {};

  Sizes swap(shape.size());
  std::ranges::iota(swap, 0);
  std::swap(swap.at(axis), swap.back());
  onnx::NodeProto& in =
      site.before.emplace_back(MakeGlue("Transpose", {node.input(0)}, site.trial));
  onnx::NodeProto& out =
      site.after.emplace_back(MakeGlue("Transpose", {node.name() + "_value"}, site.trial));
  SetInts(in, "perm", swap);
  SetInts(out, "perm", swap);
  out.set_output(0, node.output(0));
  node.set_input(0, in.output(0));
  node.set_output(0, out.input(0));
  return {};
}

Expected<> WithoutAllowZero(Site& site) {
  if (IntAttribute(site.node, "allowzero") == 0) return {};
  if (!std::ranges::contains(Integers(TRY(site.Constant(1))), 0)) {
    RemoveAttribute(site.node, "allowzero");
  }
  return {};
}

/// Replaces an input that has rows of one number for each of `axes` with one for all axes.
Expected<> Spread(Site& site, int slot, const Sizes& axes, std::vector<double> otherwise) {
  if (!site.Has(slot)) return {};
  const Value given = TRY(site.Constant(slot));
  if (given.count() == 0) return {};
  const Sizes shape = TRY(site.Shape(0));
  for (size_t at = 0; at < given.count(); ++at) {
    otherwise.at(at / axes.size() * shape.size() + Position(axes[at % axes.size()], shape)) =
        static_cast<double>(given.At(at));
  }
  site.Set(slot, MakeTensor(given.type, {std::ssize(otherwise)},
                            [&](size_t at) { return otherwise[at]; }));
  return {};
}

Expected<> PadAllAxes(Site& site) {
  if (site.Has(3)) {
    const Sizes axes = Integers(TRY(site.Constant(3)));
    TRY(Spread(site, 1, axes, std::vector<double>(2 * TRY(site.Shape(0)).size())));
  }
  site.DropInputsFrom(site.Has(2) ? 3 : 2);
  return {};
}

Expected<> ResizeAllAxes(Site& site) {
  const Sizes axes = IntsAttribute(site.node, "axes");
  RemoveAttribute(site.node, "axes");
  if (axes.empty()) return {};
  const Sizes shape = TRY(site.Shape(0));
  std::vector<double> region(shape.size(), 0);
  region.resize(2 * shape.size(), 1);
  TRY(Spread(site, 1, axes, region));
  TRY(Spread(site, 2, axes, std::vector<double>(shape.size(), 1)));
  return Spread(site, 3, axes, {shape.begin(), shape.end()});
}

Expected<> ResizeWithAllInputs(Site& site) {
  for (const int slot : {1, 2}) {
    if (!site.Has(slot)) site.Set(slot, {kFloat32, {0}});
  }
  return {};
}

Expected<> OldSamplingModes(Site& site) {
  for (onnx::AttributeProto& attribute : *site.node.mutable_attribute()) {
    if (attribute.name() == "mode" && attribute.s() != "nearest") {
      attribute.set_s("bi" + attribute.s());
    }
  }
  return {};
}

Expected<> WithoutDilations(Site& site) {
  if (std::ranges::all_of(IntsAttribute(site.node, "dilations"), [](auto d) { return d == 1; })) {
    RemoveAttribute(site.node, "dilations");
  }
  return {};
}

Expected<> WithoutHalfPixel(Site& site) {
  constexpr std::string_view kMode = "coordinate_transformation_mode";
  if (StringAttribute(site.node, kMode) != "output_half_pixel") {
    return Invalid("older opsets have no half_pixel mode");
  }
  RemoveAttribute(site.node, kMode);
  return {};
}

Expected<> OneScale(Site& site) {
  if (std::ranges::any_of(TRY(site.Shape(1)), [](int64_t size) { return size != 1; })) {
    return Invalid("older opsets have no scale for each channel");
  }
  RemoveAttribute(site.node, "axis");
  return {};
}

Expected<> DropoutForInference(Site& site) {
  if (site.Has(2) && std::ranges::contains(Integers(TRY(site.Constant(2))), 1)) {
    return Invalid("older opsets have no training mode");
  }
  TRY(MoveToFloat(site, 1, "ratio"));
  site.DropInputsFrom(1);
  RemoveAttribute(site.node, "seed");
  return {};
}

Expected<> DftAxisAsAttribute(Site& site) {
  SetInt(site.node, "axis", site.Has(2) ? Integers(TRY(site.Constant(2))).at(0) : -2);
  site.DropInputsFrom(site.Has(1) ? 2 : 1);
  return {};
}

Expected<> LimitsAsAttributes(Site& site) {
  const bool pads = site.node.op_type() == "Pad";
  TRY(pads ? MoveToInts(site, 1, "pads") : MoveToFloat(site, 1, "min"));
  TRY(MoveToFloat(site, 2, pads ? "value" : "max"));
  site.DropInputsFrom(1);
  return {};
}

struct Change {
  /// The opset that made the change which `undo` takes back.
  int64_t opset;
  std::string_view operators;
  Expected<> (*undo)(Site&);
};

/// Newest first.
constexpr auto kChanges = std::to_array<Change>({
    {20, "DFT", DftAxisAsAttribute},
    {20, "GridSample", OldSamplingModes},
    {19, "AveragePool", WithoutDilations},
    {18, "Pad", PadAllAxes},
    {18,
     "ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd "
     "ReduceSumSquare",
     AxesAsAttribute},
    {18, "Resize", ResizeAllAxes},
    {18, "Split", SplitBySizes},
    {16, "RoiAlign", WithoutHalfPixel},
    {14, "Reshape", WithoutAllowZero},
    {13, "DequantizeLinear QuantizeLinear", OneScale},
    {13, "Hardmax LogSoftmax Softmax", OverTrailingAxes},
    {13, "ReduceSum Split Squeeze Unsqueeze", AxesAsAttribute},
    {13, "Resize", ResizeWithAllInputs},
    {12, "Dropout", DropoutForInference},
    {11, "Clip Pad", LimitsAsAttributes},
    {10, "MaxPool", WithoutDilations},
});

Expected<> Undo(Site& site, int64_t from, int64_t to) {
  for (const Change& change : kChanges) {
    if (change.opset <= to || change.opset > from) continue;
    const std::vector<std::string_view> operators = absl::StrSplit(change.operators, ' ');
    if (std::ranges::contains(operators, StandardOp(site.node))) TRY(change.undo(site));
  }
  return {};
}

}  // namespace

Expected<> Downgrade(Draft& draft, const std::map<std::string, Sizes>& shapes, int64_t from,
                     int64_t to) {
  auto constants = FindConstants(*draft.model.mutable_graph());
  Expected<> outcome;
  ForEachGraph(*draft.model.mutable_graph(), [&](onnx::GraphProto& graph) {
    // Nodes are moved, so that the constants inside them stay where they are.
    auto nodes = std::move(*graph.mutable_node());
    graph.clear_node();
    for (onnx::NodeProto& node : nodes) {
      Site site{std::move(node), graph, draft.trial, shapes, constants};
      if (outcome) outcome = WithContext(site.node.op_type(), Undo(site, from, to));
      for (onnx::NodeProto& glue : site.before) *graph.add_node() = std::move(glue);
      *graph.add_node() = std::move(site.node);
      for (onnx::NodeProto& glue : site.after) *graph.add_node() = std::move(glue);
    }
  });
  return outcome;
}

}  // namespace opgrid
