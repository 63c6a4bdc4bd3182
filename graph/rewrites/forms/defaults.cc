// Conv(x, w)  <=>  Conv(x, w, zeros, kernel_shape=[3, 3], strides=[1, 1], pads=[0, 0, 0, 0], ...)
//
// A toolchain often reads one spelling only. The schema gives the defaults that are fixed, and the
// shapes give the rest where they are known.

#include <algorithm>
#include <limits>
#include <map>
#include <ranges>

#include "graph/rewrites/registry.h"
#include "graph/rewrites/sliding.h"
#include "graph/rewrites/term.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

void WriteSchemaDefaults(NodeDraft& draft) {
  // In order of their names, so that the same node always gives the same bytes.
  for (const auto& [name, declared] : std::map(std::from_range, draft.schema()->attributes())) {
    if (!declared.default_value.has_name() || draft.Gives(name)) continue;
    // The default of an RNN is for two directions, and auto_pad must not stand beside pads.
    if (name != "activations" && name != "auto_pad") {
      *draft.node().add_attribute() = declared.default_value;
    }
  }
}

Expected<> WriteWindowDefaults(Replacement& with, NodeDraft& draft) {
  const onnx::NodeProto& node = with.node();
  const std::string_view mode = StringAttribute(node, "auto_pad", "NOTSET");
  if (node.op_type() == "ConvTranspose" && (mode != "NOTSET" || draft.Gives("output_shape"))) {
    std::vector<Window> windows = TRY(ReadTransposedWindows(with));
    Sizes extra;
    for (Window& window : windows) {
      extra.push_back(std::max<int64_t>(0, -window.after));
      window.after += extra.back();
      if (extra.back() >= window.stride) return Invalid("its output is too large for padding");
    }
    WriteWindows(draft, windows);
    draft.Remove("output_shape");
    draft.Set("output_padding", extra);
    return {};
  }
  if (mode.starts_with("SAME")) {
    WriteWindows(draft, TRY(ReadWindows(with)));
    return {};
  }
  draft.Remove("auto_pad");
  if (!draft.Gives("kernel_shape")) {
    const Sizes weights = TRY(with.ShapeOf(draft.SlotOf("w").value_or(1)));
    if (weights.size() < 3) return Invalid("its weights have no kernel");
    draft.Set("kernel_shape", {weights.begin() + 2, weights.end()});
  }
  const size_t axes = TRY(draft.Integers("kernel_shape")).size();
  if (!draft.Gives("pads")) draft.Set("pads", Sizes(2 * axes, 0));
  for (const char* name : {"strides", "dilations"}) {
    if (draft.Takes(name) && !draft.Gives(name)) draft.Set(name, Sizes(axes, 1));
  }
  return {};
}

/// The settings whose defaults follow from the shapes.
Expected<> WriteShapeDefaults(Replacement& with, NodeDraft& draft) {
  const std::string& op = with.node().op_type();
  if (draft.Takes("auto_pad")) return WriteWindowDefaults(with, draft);
  if (op == "Transpose" && !draft.Gives("perm")) {
    draft.Set("perm", OrderOfTranspose(with.node(), TRY(with.RankOf(0))));
  } else if (op.starts_with("Reduce") && TRY(draft.Integers("axes")).empty()) {
    if (const Sizes axes = TRY(ReducedAxes(with)); !axes.empty()) draft.Set("axes", axes);
  } else if (op == "Slice" && with.Input(1).element_type() != kInt32) {
    const int64_t count = std::ssize(TRY(draft.Integers("starts")));
    if (!draft.Gives("axes")) draft.Set("axes", CountUp(count));
    if (draft.Takes("steps") && !draft.Gives("steps")) draft.Set("steps", Sizes(count, 1));
  } else if (op == "Split" && !draft.Gives("split")) {
    const int64_t axis = TRY(with.AxisOf(0, IntAttribute(with.node(), "axis")));
    Sizes lengths;
    for (int slot = 0; slot < with.node().output_size(); ++slot) {
      lengths.push_back(TRY(with.OutputShape(slot)).at(axis));
    }
    draft.Remove("num_outputs");
    draft.Set("split", lengths);
  } else if (op == "Reshape" && TRY(draft.Integers("shape")) != TRY(with.OutputShape())) {
    draft.Set("shape", TRY(with.OutputShape()));
  }
  return {};
}

/// A bias or a state of zeros, and the widest bounds.
Expected<> WriteOptionalInputs(Replacement& with, NodeDraft& draft) {
  const std::string& op = with.node().op_type();
  const Term x = TRY(FloatInput(with));
  const auto fill = [&](std::string_view name, const Sizes& shape, Number number) {
    if (!draft.SlotOf(name) || draft.Gives(name)) return;
    draft.SetInput(*draft.SlotOf(name), x.Table(shape, [&](int64_t) { return number; }).name());
  };
  if (op == "Conv") fill("B", {TRY(with.SizeOf(1, 0))}, 0);
  if (op == "LayerNormalization") fill("B", TRY(with.ShapeOf(1)), 0);
  if (op == "Gemm")
    fill("C", {TRY(with.SizeOf(1, IntAttribute(with.node(), "transB") ? 0 : 1))}, 0);
  if (draft.SlotOf("initial_h") && IntAttribute(with.node(), "layout") == 0) {
    const Sizes recurrent = TRY(with.ShapeOf(2));
    // RKNN fails on an empty slot, and OpenCV on lengths. So they only fill a gap that is there.
    if (!with.HasInput(4) && with.node().input_size() > 4) {
      const int64_t steps = TRY(with.SizeOf(0, 0));
      draft.SetInput(4, with.Constant(MakeTensor(kInt32, {TRY(with.SizeOf(0, 1))},
                                                 [&](size_t) { return steps; })));
    }
    fill("B", {recurrent.at(0), 2 * recurrent.at(1)}, 0);
    for (const char* state : {"initial_h", "initial_c"})
      fill(state, {recurrent[0], TRY(with.SizeOf(0, 1)), recurrent.at(2)}, 0);
  }
  if (op == "Pad") fill("constant_value", {}, 0);
  if (op == "Clip" && with.Input(0).element_type() == kFloat32) {
    fill("min", {}, std::numeric_limits<float>::lowest());
    fill("max", {}, std::numeric_limits<float>::max());
  }
  return {};
}

bool IsDefault(const onnx::AttributeProto& given, const onnx::OpSchema& schema) {
  const auto declared = schema.attributes().find(given.name());
  if (declared == schema.attributes().end() || declared->second.required) return false;
  const auto is_all = [&](int64_t number) {
    return std::ranges::count(given.ints(), number) == given.ints_size();
  };
  if (given.name() == "strides" || given.name() == "dilations") return is_all(1);
  if (given.name() == "pads" || given.name() == "output_padding") return is_all(0);
  const onnx::AttributeProto& usual = declared->second.default_value;
  return (usual.has_i() && usual.i() == given.i()) || (usual.has_f() && usual.f() == given.f()) ||
         (usual.has_s() && usual.s() == given.s());
}

/// Settings that are not the default, and yet make no difference to this node.
void DropIdleSettings(Replacement& with, NodeDraft& draft) {
  if (draft.Gives("allowzero") &&
      !std::ranges::contains(draft.Integers("shape").value_or(Sizes{0}), 0)) {
    draft.Remove("allowzero");
  }
  if (draft.Gives("noop_with_empty_axes") && !draft.Integers("axes").value_or(Sizes()).empty()) {
    draft.Remove("noop_with_empty_axes");
  }
  for (const char* state : {"initial_h", "initial_c"}) {
    if (!draft.Gives(state)) continue;
    const std::optional<Value>& first = with.Input(*draft.SlotOf(state)).constant;
    if (first && std::ranges::none_of(Numbers(*first), std::identity())) draft.Remove(state);
  }
  if (draft.Gives("sequence_lens")) {
    const Expected<int64_t> steps = with.SizeOf(0, IntAttribute(with.node(), "layout"));
    const auto is_full = [&](int64_t length) { return steps == length; };
    if (draft.Takes("direction") &&
        std::ranges::all_of(draft.Integers("sequence_lens").value_or(Sizes{0}), is_full)) {
      draft.Remove("sequence_lens");
    }
  }
  if (!draft.Takes("ceil_mode")) return;
  const auto windows = ReadWindows(with);
  if (!windows || std::ranges::any_of(*windows, &Window::Overhangs)) return;
  // Ceil mode also drops a window that begins in the padding.
  const auto leaves_room = [](const Window& each) { return -each.Overhang() >= each.stride; };
  if (std::ranges::none_of(*windows, leaves_room)) draft.Remove("ceil_mode");
  const auto is_padded = [](const Window& each) { return each.before + each.after > 0; };
  if (std::ranges::none_of(*windows, is_padded)) draft.Remove("count_include_pad");
}

}  // namespace

Expected<> WriteDefaults(Replacement& with) {
  NodeDraft draft(with);
  if (draft.schema() == nullptr) return Invalid("it has no schema");
  WriteSchemaDefaults(draft);
  // What needs a shape that is open stays unwritten.
  std::ignore = WriteShapeDefaults(with, draft);
  std::ignore = WriteOptionalInputs(with, draft);
  return draft.Replace("it leaves nothing to a default");
}

Expected<> DropDefaults(Replacement& with) {
  NodeDraft draft(with);
  if (draft.schema() == nullptr) return Invalid("it has no schema");
  google::protobuf::erase_if(*draft.node().mutable_attribute(),
                             [&](const auto& given) { return IsDefault(given, *draft.schema()); });
  DropIdleSettings(with, draft);
  draft.RemoveEmptyLastSlots();
  return draft.Replace("it spells out no default");
}

}  // namespace opgrid
