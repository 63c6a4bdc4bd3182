#include <absl/strings/numbers.h>

#include <algorithm>
#include <ranges>
#include <set>
#include <unordered_map>

#include "graph/core/order.h"
#include "graph/deriving/derive.h"
#include "graph/sharding/case_writer.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

using NodeFilter = std::function<bool(int)>;

/// Which nodes of the main graph write and read each value.
class Wiring {
 public:
  explicit Wiring(const onnx::GraphProto& graph) : graph_(graph), order_(RunOrder(graph)) {
    for (int index = 0; index < graph.node_size(); ++index) {
      for (const std::string& name : graph.node(index).output()) writers_[name] = {index};
      for (const std::string_view name : Reads(graph.node(index))) readers_[name].push_back(index);
    }
    for (const auto& output : graph.output()) results_.insert(output.name());
  }

  /// The outputs that the model uses, or all named ones if it uses none.
  std::vector<std::string_view> Writes(int index) const {
    std::vector<std::string_view> named;
    std::vector<std::string_view> used;
    for (const std::string& name : graph_.node(index).output()) {
      if (!name.empty()) named.emplace_back(name);
      if (readers_.contains(name) || results_.contains(name)) used.emplace_back(name);
    }
    return used.empty() ? named : used;
  }

  /// In run order. Empty if the path names no node of the main graph.
  std::vector<int> Around(const v1::Neighbourhood& wanted, const NodeFilter& admits) const {
    int centre = 0;
    if (!absl::SimpleAtoi(wanted.path(), &centre) || centre >= std::ssize(order_)) return {};
    std::set<int> found = {centre};
    for (const bool upstream : {true, false}) {
      std::vector<int> front = {centre};
      for (uint32_t step = 0; step < wanted.reach(); ++step) {
        for (const int index : std::exchange(front, {})) {
          for (const int next : Next(index, upstream)) {
            if (admits(next) && found.insert(next).second) front.push_back(next);
          }
        }
      }
    }
    return {std::from_range,
            order_ | std::views::filter([&](int at) { return found.contains(at); })};
  }

 private:
  std::vector<int> Next(int index, bool upstream) const {
    const auto& links = upstream ? writers_ : readers_;
    std::vector<int> next;
    for (const std::string_view name : upstream ? Reads(graph_.node(index)) : Writes(index)) {
      if (const auto link = links.find(name); link != links.end()) next.append_range(link->second);
    }
    return next;
  }

  const onnx::GraphProto& graph_;
  const std::vector<int> order_;
  std::unordered_map<std::string_view, std::vector<int>> writers_;
  std::unordered_map<std::string_view, std::vector<int>> readers_;
  std::set<std::string_view> results_;
};

/// Every value that a neighbourhood may need.
std::set<std::string_view> ValuesAround(const onnx::GraphProto& graph, const Wiring& wiring,
                                        std::span<const v1::Neighbourhood> wanted) {
  std::set<std::string_view> names;
  for (const v1::Neighbourhood& each : wanted) {
    for (const int index : wiring.Around(each, [](int /*index*/) { return true; })) {
      names.insert_range(Reads(graph.node(index)));
      names.insert_range(wiring.Writes(index));
    }
  }
  return names;
}

Expected<v1::Derived> Cut(const LoadedModel& model, const Wiring& wiring, const Values& values,
                          const v1::Neighbourhood& wanted, const BlobStore& blobs) {
  const onnx::GraphProto& graph = model.proto.graph();
  // What sharding folds is no neighbour. A Shape, for one, would let a tool drop the operator.
  const std::vector<int> region = wiring.Around(wanted, [&](int index) {
    return std::ranges::all_of(wiring.Writes(index), [&](std::string_view name) {
      const Datum& datum = values.at(name);
      return !datum.missing &&
             (!datum.operand.constant || graph.node(index).op_type() == "DequantizeLinear");
    });
  });
  if (region.size() < 2) return Invalid("it has no neighbours in the main graph");

  std::vector<const onnx::NodeProto*> nodes;
  std::set<std::string_view> read;
  for (const int index : region) {
    nodes.push_back(&graph.node(index));
    read.insert_range(Reads(graph.node(index)));
  }
  // Every node leads to an output, so none is dead code.
  std::vector<std::string_view> exposed;
  std::vector<CaseOutput> outputs;
  v1::Precision precision = v1::PRECISION_UNSPECIFIED;
  for (const int index : region) {
    for (const std::string_view name : wiring.Writes(index)) {
      if (read.contains(name)) continue;
      exposed.push_back(name);
      outputs.push_back({values.at(name)});
      precision = std::max(precision, values.at(name).doubts.precision);
    }
  }
  read.insert_range(exposed);
  if (std::ranges::any_of(read, [&](auto name) { return values.at(name).missing.has_value(); })) {
    return Invalid("the reference does not get as far as its neighbours");
  }

  const auto find = [&](std::string_view name) { return &values.at(name).operand; };
  const Fragment fragment = CutFragment(nodes, exposed, find, model.dialect);
  v1::Trial trial =
      TRY(WriteTrial({.fragment = fragment, .outputs = outputs, .precision = precision}, blobs));
  trial.set_whole_model(true);
  v1::Derived derived;
  derived.set_trial(TRY(blobs.PutMessage(trial)));
  return derived;
}

}  // namespace

std::vector<Expected<v1::Derived>> CutNeighbourhoods(const LoadedTrial& whole_model,
                                                     std::span<const v1::Neighbourhood> wanted,
                                                     const DeriveContext& context) {
  const onnx::GraphProto& graph = whole_model.model.proto.graph();
  const Wiring wiring(graph);
  const Values values = whole_model.Tap(ValuesAround(graph, wiring, wanted), context.reference);
  std::vector<Expected<v1::Derived>> outcomes;
  outcomes.reserve(wanted.size());
  for (const v1::Neighbourhood& each : wanted) {
    outcomes.push_back(Cut(whole_model.model, wiring, values, each, context.blobs));
  }
  return outcomes;
}

}  // namespace opgrid
