#pragma once

#include <onnx/onnx_pb.h>

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "graph/core/loaded_model.h"
#include "graph/sharding/datum.h"

namespace opgrid {

struct Step {
  const onnx::NodeProto* node;
  std::vector<std::string_view> reads;
  /// The outputs that the model uses, or all named ones if it uses none.
  std::vector<std::string_view> exposed;
  /// Values that no later step needs.
  std::vector<std::string_view> finished;
  bool gives_graph_output = false;
  /// An output name that something else already has.
  std::string_view clash;
};

/// How to walk one graph. It points into that graph.
struct Schedule {
  explicit Schedule(const onnx::GraphProto& graph);

  std::vector<Step> steps;
  std::vector<const onnx::ValueInfoProto*> inputs;
  std::unordered_map<std::string_view, const onnx::TensorProto*> dense;
  std::unordered_map<std::string_view, const onnx::SparseTensorProto*> sparse;
  /// What the file says, which may be stale.
  std::unordered_map<std::string_view, const onnx::TypeProto*> recorded;
};

/// The live values of one pass through a graph.
class Scope {
 public:
  Scope(const LoadedModel& model, const Schedule& schedule, Scope* outer)
      : model_(model), schedule_(schedule), outer_(outer) {}

  /// Reads an initializer at its first use. Valid until the name is dropped.
  const Datum& Find(std::string_view name);
  void Set(std::string_view name, Datum datum) { live_[name] = std::move(datum); }
  void Drop(std::string_view name) { live_.erase(name); }

  const Schedule& schedule() const { return schedule_; }

 private:
  const LoadedModel& model_;
  const Schedule& schedule_;
  Scope* outer_;
  std::unordered_map<std::string_view, Datum> live_;
};

}  // namespace opgrid
