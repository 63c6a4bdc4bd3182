// Softmax(scores + mask * -3.4e38)  =>  Softmax(scores + mask * -24)
//
// The mask becomes just large enough to hide a score on the tested inputs, so that the steps of a
// quantised tensor are left for the scores.

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <ranges>
#include <set>

#include "graph/changes/wiring.h"
#include "graph/core/operators.h"
#include "graph/rewrites/precision/tested_values.h"
#include "graph/rewrites/registry.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

/// The smallest constant that is taken for a mask. It is also the size with which the model is
/// probed, since scores still show beside it in float32.
constexpr double kProbingMask = 1000;
/// A masked score then weighs under a millionth of the best.
constexpr double kHidingMargin = 14;

struct MaskConstant {
  onnx::NodeProto* reader;
  int slot;
  Value original;
};

class MaskFinder {
 public:
  MaskFinder(onnx::GraphProto& graph, const ConstantEditor& constants)
      : wiring_(graph), constants_(constants) {}

  /// Returns whether a mask reaches the value.
  bool Follow(const std::string& value) {
    onnx::NodeProto* writer = wiring_.WriterOf(value);
    if (writer == nullptr) return false;
    if (const auto [known, is_new] = is_masked_.try_emplace(writer, false); !is_new)
      return known->second;
    const std::string_view op = StandardOp(*writer);
    if (!OnlyMovesData(*writer) && op != "Add" && op != "Sub" && op != "Mul") return false;
    // A smaller bound would cut into the scores.
    const bool has_bounds = op == "Clip" || op == "Max" || op == "Min";
    bool is_masked = false;
    for (int slot = 0; slot < writer->input_size(); ++slot) {
      const std::optional<Value> constant = constants_.Find(writer->input(slot));
      if (!constant) {
        is_masked = Follow(writer->input(slot)) || is_masked;
      } else if (!has_bounds && std::ranges::any_of(constant->floats(), [](float each) {
                   return std::abs(each) >= kProbingMask;
                 })) {
        masks.push_back({writer, slot, *constant});
        is_masked = true;
      }
    }
    return is_masked_[writer] = is_masked;
  }

  std::vector<MaskConstant> masks;

 private:
  const Wiring wiring_;
  const ConstantEditor& constants_;
  std::map<const onnx::NodeProto*, bool> is_masked_;
};

void SetMasks(const std::vector<MaskConstant>& masks, double size, ConstantEditor& constants) {
  for (const MaskConstant& mask : masks) {
    const Value smaller = MakeTensor(kFloat32, mask.original.shape, [&](size_t at) {
      const double old = mask.original.floats()[at];
      return std::abs(old) >= kProbingMask ? std::copysign(size, old) : old;
    });
    mask.reader->set_input(mask.slot, constants.Add("mask", smaller));
  }
}

/// The most by which a masked score of any row would lead the row's best, if it had no mask.
double LargestLead(const Value& scores) {
  double lead = -std::numeric_limits<double>::infinity();
  for (const auto row : scores.floats() | std::views::chunk(scores.shape.back())) {
    const double best = std::ranges::max(row);
    for (const double each : row) {
      if (each < -kProbingMask / 2 && best > -kProbingMask / 2)
        lead = std::max(lead, each + kProbingMask - best);
    }
  }
  return lead;
}

/// The sum of the magnitudes of the scores that no mask hides.
double SumVisible(const Value& scores) {
  double sum = 0;
  for (const double each : scores.floats()) sum += each > -kProbingMask / 2 ? std::abs(each) : 0;
  return sum;
}

}  // namespace

Expected<> ShrinkMask(RewriteState& state) {
  onnx::GraphProto& graph = *state.model.proto.mutable_graph();
  ConstantEditor constants(state);
  MaskFinder finder(graph, constants);
  std::set<std::string> masked;
  for (const onnx::NodeProto& node : graph.node()) {
    if (StandardOp(node) == "Softmax" && finder.Follow(node.input(0))) masked.insert(node.input(0));
  }
  if (masked.empty()) return Invalid("no Softmax has a mask");

  double before = 0;
  TRY(VisitTestedValues(state, [&](const std::string& name, const Value& scores) {
    if (masked.contains(name)) before += SumVisible(scores);
  }));
  SetMasks(finder.masks, kProbingMask, constants);
  double after = 0;
  double lead = -std::numeric_limits<double>::infinity();
  TRY(VisitTestedValues(state, [&](const std::string& name, const Value& scores) {
    if (!masked.contains(name) || scores.shape.empty() || scores.count() == 0) return;
    after += SumVisible(scores);
    lead = std::max(lead, LargestLead(scores));
  }));
  if (after != before) return Invalid("its large constant is no mask, since it changes the scores");
  if (std::isinf(lead)) return Invalid("the tested inputs mask nothing");
  // Other inputs may lead by more.
  const double size = std::ceil((1.5 * std::max(lead, 0.0)) + kHidingMargin);
  SetMasks(finder.masks, size, constants);
  state.restrictions.push_back(std::format(
      "the mask is now {:g}, so a masked score (or 0, if the mask replaces it) shows once it is "
      "over "
      "about {:g} above the best of its row, and a row that is all masked gives other values",
      -size, size - kHidingMargin));
  return {};
}

}  // namespace opgrid
