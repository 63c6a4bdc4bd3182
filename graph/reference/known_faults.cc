#include "graph/reference/known_faults.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>

#include "graph/core/attributes.h"
#include "graph/reference/equivalents.h"
#include "graph/reference/windows.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

bool IsOneOf(const Fragment& fragment, std::initializer_list<std::string_view> ops) {
  return std::ranges::contains(ops, StandardOp(fragment.nodes[0]));
}

int64_t Int(const Fragment& fragment, std::string_view name, int64_t otherwise = 0) {
  return IntAttribute(fragment.nodes[0], name, otherwise);
}

std::string_view Text(const Fragment& fragment, std::string_view name) {
  return StringAttribute(fragment.nodes[0], name);
}

bool AnyWindow(const Fragment& fragment, const auto& holds) {
  return std::ranges::any_of(WindowsOf(fragment), holds);
}

// ONNX Runtime.

/// Pools work out SAME padding as if there were no dilation, and Conv refuses the pair.
bool PadsIgnoreDilation(const Fragment& fragment) {
  return IsOneOf(fragment, {"AveragePool", "Conv", "LpPool", "MaxPool"}) &&
         Text(fragment, "auto_pad").starts_with("SAME") &&
         AnyWindow(fragment, [](const Window& each) { return each.Extent() > each.kernel; });
}

/// With a stride over the kernel, the formula for SAME gives a negative padding. ONNX Runtime then
/// shifts the windows, and other runtimes take the padding as 0.
bool PadsBelowZero(const Fragment& fragment) {
  return IsOneOf(fragment, {"AveragePool", "Conv", "LpPool", "MaxPool"}) &&
         Text(fragment, "auto_pad").starts_with("SAME") &&
         AnyWindow(fragment, [](const Window& each) { return each.Overhang() < -1; });
}

void SpellOutPads(Fragment& fragment) {
  const std::vector<Window> windows = WindowsOf(fragment);
  onnx::NodeProto& node = fragment.nodes[0];
  for (const char* name : {"auto_pad", "ceil_mode"}) RemoveAttribute(node, name);
  Sizes pads;
  for (const Window& window : windows) pads.push_back(window.before);
  for (const Window& window : windows) pads.push_back(window.after);
  SetInts(node, "pads", pads);
}

/// Before opset 19 the divisor counts what lies past the padding. From 19 on, it can be wrong when
/// the pads differ.
bool MiscountsPadding(const Fragment& fragment) {
  if (!IsOneOf(fragment, {"AveragePool"}) || Int(fragment, "count_include_pad") == 0) return false;
  const std::vector<Window> windows = WindowsOf(fragment);
  return std::ranges::any_of(windows, [&](const Window& each) {
    if (fragment.Opset() < 19) return each.Overhangs();
    return each.before != windows[0].before || each.after != windows[0].before;
  });
}

/// The mean of the real elements, times their share of the padded window.
void ScaleUnpaddedMean(Fragment& fragment) {
  const std::vector<Window> windows = WindowsOf(fragment);
  Sizes shape;
  for (const Window& window : windows) shape.push_back(window.places);
  const Value shares = MakeTensor(InputOf(fragment, 0).type, shape, [&](size_t index) {
    Number share = 1;
    for (auto axis = windows.rbegin(); axis != windows.rend(); index /= axis++->places) {
      const auto place = static_cast<int64_t>(index % axis->places);
      share *= axis->Covers(place, 0, axis->length);
      share /= axis->Covers(place, -axis->before, axis->length + axis->after);
    }
    return share;
  });
  fragment.operands.push_back({.value = shares, .name = "shares"});
  onnx::NodeProto& scale = fragment.nodes.emplace_back();
  scale.set_op_type("Mul");
  scale.add_input("mean");
  scale.add_input("shares");
  scale.add_output(fragment.outputs[0]);
  fragment.nodes[0].set_output(0, "mean");
  SetInt(fragment.nodes[0], "count_include_pad", 0);
  // Before 22, shape inference counts a last window that the kernel drops.
  fragment.dialect.opsets[""] = std::max<int64_t>(fragment.Opset(), 22);
}

/// The slots of the weight and its zero point.
std::pair<int, int> WeightSlots(const Fragment& fragment) {
  return IsOneOf(fragment, {"MatMulInteger"}) ? std::pair(1, 3) : std::pair(3, 5);
}

/// Without VNNI, x86 sums pairs of uint8 × int8 products in 16 bits, which saturates.
bool MaySaturate(const Fragment& fragment) {
  return IsOneOf(fragment, {"MatMulInteger", "QLinearConv", "QLinearMatMul"}) &&
         InputOf(fragment, 0).type == kUint8 &&
         InputOf(fragment, WeightSlots(fragment).first).type == kInt8;
}

void MakeWeightUnsigned(Fragment& fragment) {
  const auto [weight, zero_point] = WeightSlots(fragment);
  for (const int slot : {weight, zero_point}) {
    const Value old = InputOf(fragment, slot);
    const bool omitted = old.type != kInt8;
    ReplaceInput(fragment, slot, MakeTensor(kUint8, omitted ? Sizes() : old.shape, [&](size_t at) {
                   return 128 + (omitted ? 0 : old.At(at));
                 }));
  }
}

constexpr auto kRuntimeFaults = std::to_array<RuntimeFault>({
    {PadsIgnoreDilation, SpellOutPads},
    {PadsBelowZero, SpellOutPads},
    {MiscountsPadding, ScaleUnpaddedMean},
    {MaySaturate, MakeWeightUnsigned},
});

// onnx.reference.

bool DoesNotFlatten(const Fragment& fragment) {
  const Sizes shape = InputOf(fragment, 0).shape;
  const auto place = [&](int64_t axis) { return axis < 0 ? axis + std::ssize(shape) : axis; };
  const int64_t from = place(Int(fragment, "axis", 1));
  if (fragment.Opset() >= 13 || from < 0 || from >= std::ssize(shape)) return false;
  // It also takes the default axis from opset 13.
  return std::reduce(shape.begin() + from, shape.end(), int64_t{1}, std::multiplies()) !=
         shape[place(Int(fragment, "axis", -1))];
}

bool SkipsChannels(const Fragment& fragment) {
  const Sizes shape = InputOf(fragment, 0).shape;
  return shape.size() > 1 && shape[0] < shape[1];
}

bool Trains(const Fragment& fragment) { return fragment.Opset() >= 7 && fragment.Opset() < 14; }

bool IgnoresOldBroadcast(const Fragment& fragment) {
  const bool by_channel = IsOneOf(fragment, {"PRelu"});
  const Value second = InputOf(fragment, 1);
  const int64_t trailing = std::ssize(InputOf(fragment, 0).shape) - std::ssize(second.shape);
  return fragment.Opset() < 7 && second.count() > 1 &&
         Int(fragment, "axis", by_channel && second.shape.size() == 1 ? 1 : trailing) != trailing;
}

bool MispadsConv(const Fragment& fragment) {
  const std::string_view mode = Text(fragment, "auto_pad");
  const Sizes shape = InputOf(fragment, 0).shape;
  const std::vector<Window> windows = WindowsOf(fragment);
  for (size_t axis = 0; axis < windows.size(); ++axis) {
    const Window& window = windows[axis];
    if (mode == "VALID" && window.kernel > 1) return true;
    // It reads the spatial sizes from the batch and channel axes.
    if (mode.starts_with("SAME") && (shape[axis] - window.length) % window.stride != 0) return true;
  }
  return false;
}

bool MixesGroups(const Fragment& fragment) {
  const Sizes weight = InputOf(fragment, 1).shape;
  const int64_t groups = Int(fragment, "group", 1);
  return groups > 1 && (InputOf(fragment, 2).count() > 0 || weight[0] != groups || weight[1] != 1);
}

bool MisplacesMaxPool(const Fragment& fragment) {
  const auto skips = [](const Window& each) { return each.stride > 1 || each.dilation > 1; };
  if (AnyWindow(fragment, skips)) {
    return Text(fragment, "auto_pad") == "SAME_LOWER" &&
           AnyWindow(fragment, [](const Window& each) {
             return each.before != each.after || each.length % each.stride != 0;
           });
  }
  const auto padded = [](const Window& each) { return each.before + each.after > 0; };
  return fragment.outputs.size() > 1 || fragment.outputs[0] != fragment.nodes[0].output(0) ||
         (Int(fragment, "ceil_mode") != 0 && Text(fragment, "auto_pad").empty() &&
          AnyWindow(fragment, padded));
}

bool AutoPadsDilated(const Fragment& fragment) {
  const std::string_view mode = Text(fragment, "auto_pad");
  return !mode.empty() && mode != "NOTSET" &&
         AnyWindow(fragment, [](const Window& each) { return each.Extent() > each.kernel; });
}

bool Overhangs(const Fragment& fragment) { return AnyWindow(fragment, &Window::Overhangs); }

bool OverhangsByTwo(const Fragment& fragment) {
  return AnyWindow(fragment, [](const Window& each) { return each.Overhang() > 1; });
}

bool IsNotAnImage(const Fragment& fragment) { return InputOf(fragment, 0).shape.size() != 4; }

bool ScansOrOmitsCondition(const Fragment& fragment) {
  const onnx::NodeProto& node = fragment.nodes[0];
  return node.input_size() < 2 || node.input(1).empty() ||
         node.output_size() > node.input_size() - 2;
}

bool GathersNothing(const Fragment& fragment) { return InputOf(fragment, 1).count() == 0; }

bool KeepsSigns(const Fragment& fragment) { return Int(fragment, "p", 2) == 1; }

bool InsertsInListedOrder(const Fragment& fragment) {
  return !std::ranges::is_sorted(IntsAttribute(fragment.nodes[0], "axes"));
}

bool IgnoresRecurrentOptions(const Fragment& fragment) {
  const onnx::NodeProto& node = fragment.nodes[0];
  const auto* activations = FindAttribute(node, "activations");
  for (int at = 0; activations != nullptr && at < activations->strings_size(); ++at) {
    const bool gate = at % (node.op_type() == "LSTM" ? 3 : 2) == 0;
    if (node.op_type() != "RNN" && activations->strings(at) != (gate ? "Sigmoid" : "Tanh")) {
      return true;
    }
  }
  const double steps = static_cast<double>(InputOf(fragment, 0).shape.at(Int(fragment, "layout")));
  return Text(fragment, "direction") == "reverse" || FindAttribute(node, "clip") != nullptr ||
         Int(fragment, "input_forget") != 0 ||
         std::ranges::any_of(Numbers(InputOf(fragment, 4)), [&](double n) { return n < steps; });
}

bool MisplacesLoneSample(const Fragment& fragment) {
  if (Text(fragment, "coordinate_transformation_mode") != "pytorch_half_pixel") return false;
  const Sizes shape = InputOf(fragment, 0).shape;
  const std::vector<double> scales = Numbers(InputOf(fragment, 2));
  const std::vector<double> sizes = Numbers(InputOf(fragment, 3));
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    double resized = sizes.size() == shape.size() ? sizes[axis] : 0;
    if (scales.size() == shape.size()) resized = scales[axis] * static_cast<double>(shape[axis]);
    if (shape[axis] > 1 && std::floor(resized) == 1) return true;
  }
  return false;
}

/// Whether the exponential of a value, or for LogSoftmax of a difference, may leave its type.
bool LeavesRangeOfExp(const Fragment& fragment) {
  const Value input = InputOf(fragment, 0);
  if (!input.IsFloat() || input.count() == 0) return false;
  const double limit = input.type == kFloat16 ? 9 : (input.type == kFloat64 ? 700 : 87);
  const auto [least, most] = std::ranges::minmax(Numbers(input));
  return (IsOneOf(fragment, {"Softplus"}) ? most : most - least) > limit;
}

bool PredatesHalfPixels(const Fragment& fragment) { return fragment.Opset() < 16; }

bool SortsUnasked(const Fragment& fragment) {
  return Int(fragment, "sorted", 1) == 0 && fragment.nodes[0].output_size() == 1;
}

struct OpinionFault {
  /// Each between spaces.
  std::string_view ops;
  bool (*affects)(const Fragment&);
  std::string_view description;
};

constexpr auto kOpinionFaults = std::to_array<OpinionFault>({
    {" Softmax LogSoftmax Hardmax ", DoesNotFlatten,
     "onnx.reference does not flatten from the axis on, as opsets before 13 require"},
    {" LRN ", SkipsChannels,
     "onnx.reference normalises only as many channels as the batch is long"},
    {" BatchNormalization ", Trains,
     "onnx.reference mixes the batch's own statistics into BatchNormalization in opsets 7 to 13"},
    {" Add And Div Equal Greater Less Mul Or PRelu Pow Sub Xor ", IgnoresOldBroadcast,
     "onnx.reference broadcasts from the last axis, which opsets before 7 need not"},
    {" Conv ", MispadsConv, "onnx.reference works out Conv's auto_pad wrongly"},
    {" ConvTranspose ", MixesGroups,
     "onnx.reference gives ConvTranspose's groups the wrong weights or bias"},
    {" MaxPool ", MisplacesMaxPool, "onnx.reference misplaces MaxPool's padding or indices"},
    {" AveragePool LpPool ", AutoPadsDilated,
     "onnx.reference works out auto_pad without the dilations"},
    {" AveragePool ", OverhangsByTwo,
     "onnx.reference shifts the windows when the last reaches two or more past the edge"},
    {" LpPool ", Overhangs, "onnx.reference scales up an LpPool window that reaches past the edge"},
    {" GlobalMaxPool ", IsNotAnImage, "onnx.reference pools the wrong axes unless the rank is 4"},
    {" Gather ", GathersNothing, "onnx.reference drops the other axes when the indices are empty"},
    {" Loop ", ScansOrOmitsCondition,
     "onnx.reference joins a Loop's scan outputs without a new axis, and makes no trip without a "
     "condition"},
    {" LpNormalization ", KeepsSigns, "onnx.reference sums signed values for the L1 norm"},
    {" Unsqueeze ", InsertsInListedOrder, "onnx.reference inserts unsorted axes one by one"},
    {" GRU LSTM RNN ", IgnoresRecurrentOptions,
     "onnx.reference ignores direction, clip, activations, input_forget and sequence_lens"},
    {" Resize ", MisplacesLoneSample,
     "onnx.reference does not sample at 0 when pytorch_half_pixel leaves one element"},
    {" LogSoftmax Softplus ", LeavesRangeOfExp,
     "onnx.reference takes the logarithm of an exponential that has left the type's range"},
    {" RoiAlign ", PredatesHalfPixels,
     "onnx.reference moves the boxes by half a pixel, as only opsets from 16 on do"},
    {" Unique ", SortsUnasked, "onnx.reference always sorts when Unique has one output"},
});

}  // namespace

std::span<const RuntimeFault> RuntimeFaults() { return kRuntimeFaults; }

std::string_view UnavoidableFault(const Fragment& fragment) {
  if (!IsOneOf(fragment, {"Attention"})) return {};
  const onnx::NodeProto& node = fragment.nodes[0];
  const bool causal = Int(fragment, "is_causal") != 0;
  const auto* cap = FindAttribute(node, "softcap");
  if (cap != nullptr && cap->f() != 0 && (causal || InputOf(fragment, 3).count() > 0)) {
    return "ONNX Runtime adds Attention's mask before the softcap instead of after it";
  }
  const bool shows_scores = node.output_size() > 3 && fragment.outputs.back() == node.output(3);
  if (causal && shows_scores && Int(fragment, "qk_matmul_output_mode") == 2) {
    return "ONNX Runtime gives other masked scores than the specification for causal Attention";
  }
  return {};
}

std::string_view UnsettledMeaning(const Fragment& fragment) {
  if (PadsBelowZero(fragment)) {
    return "its SAME padding is negative, and runtimes differ on what that means";
  }
  if (IsOneOf(fragment, {"LSTM"}) && FindAttribute(fragment.nodes[0], "clip") != nullptr) {
    return "the reference does not clip an LSTM's cell state, though the specification does";
  }
  return {};
}

std::string_view SecondOpinionFault(const Fragment& fragment) {
  const std::string op = std::format(" {} ", StandardOp(fragment.nodes[0]));
  for (const OpinionFault& fault : kOpinionFaults) {
    if (fault.ops.contains(op) && fault.affects(fragment)) return fault.description;
  }
  return {};
}

}  // namespace opgrid
