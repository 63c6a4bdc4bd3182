// Loop(3, true, x) { body }  =>  body, body, body
//
// Also for Scan. The number of trips must follow from constants and fixed shapes.

#include <algorithm>
#include <ranges>
#include <span>

#include "graph/rewrites/inlining.h"
#include "graph/rewrites/registry.h"
#include "graph/rewrites/term.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

constexpr int64_t kMostTrips = 256;

/// Gives the carried values, then each scanned output stacked along its axis.
Expected<> GiveLoopResults(Replacement& with, const std::vector<std::string>& carried,
                           std::vector<std::vector<Term>> scanned) {
  int slot = 0;
  for (const std::string& value : carried) with.Give(slot++, value);
  Sizes axes = IntsAttribute(with.node(), "scan_output_axes");
  Sizes directions = IntsAttribute(with.node(), "scan_output_directions");
  axes.resize(scanned.size());
  directions.resize(scanned.size());
  for (auto&& [parts, axis, direction] : std::views::zip(scanned, axes, directions)) {
    if (parts.empty() || !parts[0].fact().Shape())
      return Invalid("a scanned output is empty, or has no fixed shape");
    Sizes shape = parts[0].shape();
    if (axis < 0) axis += std::ssize(shape) + 1;
    if (axis < 0 || axis > std::ssize(shape)) return Invalid("a scanned output has no such axis");
    shape.insert(shape.begin() + axis, 1);
    for (Term& part : parts) part = part.Reshape(shape);
    if (direction != 0) std::ranges::reverse(parts);
    with.Give(slot++, Term::Concat(parts, axis).name());
  }
  return {};
}

void KeepTrip(Replacement& with, std::span<const std::string> outputs,
              std::vector<std::string>& carried, std::vector<std::vector<Term>>& scanned) {
  std::ranges::copy(outputs.first(carried.size()), carried.begin());
  for (auto&& [parts, value] : std::views::zip(scanned, outputs.subspan(carried.size()))) {
    parts.emplace_back(with, value);
  }
}

Expected<> UnrollScan(Replacement& with, const onnx::GraphProto& body) {
  const onnx::NodeProto& node = with.node();
  const int states = node.input_size() - static_cast<int>(IntAttribute(node, "num_scan_inputs"));
  if (with.opset() < 9 || states < 0 || states == node.input_size() ||
      body.output_size() < states) {
    return Invalid("it is opset 8's Scan, or its body does not fit it");
  }
  Sizes axes = IntsAttribute(node, "scan_input_axes");
  Sizes directions = IntsAttribute(node, "scan_input_directions");
  axes.resize(node.input_size() - states);
  directions.resize(axes.size());
  const int64_t trips = TRY(with.SizeOf(states, axes[0]));
  if (trips > kMostTrips) return Invalid("it makes over {} trips", kMostTrips);
  std::vector<std::string> carried(node.input().begin(), node.input().begin() + states);
  std::vector<std::vector<Term>> scanned(body.output_size() - states);
  for (const int64_t trip : CountUp(trips)) {
    std::vector<std::string> inputs = carried;
    for (int slot = states; slot < node.input_size(); ++slot) {
      const int64_t axis = TRY(with.AxisOf(slot, axes[slot - states]));
      const int64_t at = directions[slot - states] == 0 ? trip : trips - 1 - trip;
      Sizes shape = TRY(with.ShapeOf(slot));
      shape.erase(shape.begin() + axis);
      inputs.push_back(InputTerm(with, slot).Slice(axis, at, at + 1).Reshape(shape).name());
    }
    KeepTrip(with, TRY(InlineGraph(with, body, inputs)), carried, scanned);
  }
  return GiveLoopResults(with, carried, scanned);
}

}  // namespace

Expected<> UnrollLoop(Replacement& with) {
  const onnx::NodeProto& node = with.node();
  const onnx::AttributeProto* attribute = FindAttribute(node, "body");
  if (attribute == nullptr) return Invalid("it has no body");
  const onnx::GraphProto& body = attribute->g();
  if (node.op_type() == "Scan") return UnrollScan(with, body);
  if (node.input_size() < 2 || body.output_size() < node.input_size() - 1)
    return Invalid("its body does not fit it");

  const int64_t most = with.HasInput(0) ? TRY(with.IntegersAt(0, "M")).at(0) : kMostTrips + 1;
  const auto scalar = [&](int32_t type, int64_t number) {
    return with.Constant(MakeTensor(type, {}, [&](size_t) { return number; }));
  };
  std::string goes_on = with.HasInput(1) ? node.input(1) : scalar(kBool, 1);
  std::vector<std::string> carried(node.input().begin() + 2, node.input().end());
  std::vector<std::vector<Term>> scanned(body.output_size() - 1 - carried.size());
  for (int64_t trip = 0; trip < most; ++trip) {
    const std::optional<double> condition = LoneNumber(with.FactOf(goes_on));
    if (!condition) return Invalid("the data decides how many trips it makes");
    if (*condition == 0) break;
    if (trip == kMostTrips) return Invalid("it makes over {} trips", kMostTrips);
    std::vector<std::string> inputs = {scalar(kInt64, trip), goes_on};
    inputs.append_range(carried);
    const std::vector<std::string> outputs = TRY(InlineGraph(with, body, inputs));
    goes_on = outputs[0];
    KeepTrip(with, std::span(outputs).subspan(1), carried, scanned);
  }
  return GiveLoopResults(with, carried, scanned);
}

}  // namespace opgrid
