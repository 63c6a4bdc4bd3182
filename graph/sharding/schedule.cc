#include "graph/sharding/schedule.h"

#include <ranges>
#include <unordered_set>

#include "graph/core/order.h"
#include "shared/models/traversal.h"
#include "shared/models/value_proto.h"

namespace opgrid {

Schedule::Schedule(const onnx::GraphProto& graph) : inputs(FedInputs(graph)) {
  for (const auto& tensor : graph.initializer()) dense.emplace(tensor.name(), &tensor);
  for (const auto& each : graph.sparse_initializer()) sparse.emplace(each.values().name(), &each);
  for (const auto& info : graph.value_info()) recorded[info.name()] = &info.type();
  std::unordered_set<std::string_view> results;
  for (const auto& info : graph.output()) {
    results.insert(info.name());
    if (info.type().tensor_type().has_shape() || !recorded.contains(info.name())) {
      recorded[info.name()] = &info.type();
    }
  }

  std::unordered_set<std::string_view> taken;
  for (const auto* input : inputs) taken.insert(input->name());
  for (const int index : RunOrder(graph)) {
    Step& step = steps.emplace_back(Step{&graph.node(index), Reads(graph.node(index))});
    for (const std::string& name : step.node->output()) {
      if (!name.empty() && (dense.contains(name) || !taken.insert(name).second)) step.clash = name;
    }
  }

  std::unordered_set<std::string_view> needed = results;
  for (Step& step : steps | std::views::reverse) {
    for (const std::string& name : step.node->output()) {
      if (needed.contains(name)) step.exposed.emplace_back(name);
      step.gives_graph_output = step.gives_graph_output || results.contains(name);
    }
    if (step.exposed.empty()) {
      for (const std::string& name : step.node->output()) {
        if (!name.empty()) step.exposed.emplace_back(name);
      }
      step.finished = step.exposed;
    }
    for (const std::string_view name : step.reads) {
      if (needed.insert(name).second) step.finished.push_back(name);
    }
  }
}

const Datum& Scope::Find(std::string_view name) {
  if (const auto live = live_.find(name); live != live_.end()) return live->second;
  Datum datum{.operand = {.constant = true}};
  Expected<Value> value;
  if (const auto dense = schedule_.dense.find(name); dense != schedule_.dense.end()) {
    value = model_.Read(*dense->second);
  } else if (const auto sparse = schedule_.sparse.find(name); sparse != schedule_.sparse.end()) {
    value = FromProto(*sparse->second);
    datum.operand.sparse = sparse->second;
  } else if (outer_ != nullptr) {
    return outer_->Find(name);
  } else {
    value = Invalid("nothing gives it, or it is part of a cycle");
  }
  if (value) {
    datum.operand.value = *std::move(value);
  } else {
    datum.missing = Invalid("'{}' has no value: {}", name, value.error().message).error();
  }
  return live_[name] = std::move(datum);
}

}  // namespace opgrid
