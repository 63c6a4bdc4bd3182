#pragma once

#include <functional>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "graph/core/loaded_model.h"
#include "graph/reference/reference.h"
#include "graph/sharding/case_recorder.h"
#include "graph/sharding/generated.h"
#include "graph/sharding/schedule.h"
#include "graph/sharding/sensitivity.h"

namespace opgrid {

/// What the nodes walked so far ask of a toolchain, and of a second opinion.
struct Demands {
  v1::Precision precision = v1::PRECISION_UNSPECIFIED;
  std::string_view second_opinion_fault;
};

struct WalkSummary {
  /// The graph's, in its order.
  Data outputs;
  Demands demands;
  /// Nodes that did not run, and those among them that other inputs might let run.
  size_t lost = 0;
  size_t refused = 0;
  /// Nodes that gave a NaN.
  size_t nans = 0;
  /// The number of elements in the smallest output of a random operator.
  size_t fewest_random = SIZE_MAX;
  /// Values whose recorded shape is not their real one.
  size_t stale = 0;
  /// The first node that the model cannot get past, and why.
  std::string obstacle;
  /// Each node that was refused or has no reference, and why.
  std::vector<std::string> remarks;
};

/// Runs a model one node at a time, and drops each value after its last use.
class Walker {
 public:
  /// Sees each step of the main graph while its inputs and outputs are live. False ends the walk.
  using Observer = std::function<bool(const Step&, Scope&)>;
  /// Gives the value that takes the place of one that a node has computed with rounding.
  using Disturbance = std::function<Value(const Operand&)>;

  Walker(const LoadedModel& model, Reference& reference, Observer observer = {})
      : model_(model), reference_(reference), observer_(std::move(observer)) {}

  WalkSummary Record(const std::vector<Value>& inputs, CaseRecorder& recorder);
  /// Only finds out how far the inputs get.
  WalkSummary Rehearse(const std::vector<Value>& inputs);
  /// Finds the near ties and thresholds that Record would, and writes no cases.
  WalkSummary Scrutinise(const std::vector<Value>& inputs);
  /// Disturbs every rounded float32 value slightly, as another toolchain would.
  WalkSummary Shaken(const std::vector<Value>& inputs);
  WalkSummary Disturbed(const std::vector<Value>& inputs, Disturbance disturbance);
  /// Gives the random operators another seed, which is above 1.
  WalkSummary Reseeded(const std::vector<Value>& inputs, int seed);

 private:
  /// One step in one scope.
  struct Visit {
    const Step& step;
    Scope& scope;
    const Fragment fragment;
    const std::string id;
    /// The walk's count of steps, this one included.
    const uint64_t moment;
    /// One for each exposed name.
    Data outputs;
    /// Set when the outputs are not the reference's.
    std::vector<onnx::TypeProto> types;
    Demands demands;
    bool interpreted = false;
  };

  WalkSummary Walk(const std::vector<Value>& inputs, CaseRecorder* recorder,
                   Disturbance disturbance, bool finds_ties);
  Data WalkGraph(const onnx::GraphProto& graph, Data inputs, Scope* outer);
  void Take(const Step& step, Scope& scope);
  void Lose(const Step& step, Scope& scope, std::string_view reason, const Error& passed_on);
  void Refuse(const Step& step, Scope& scope, std::string_view cause, bool for_any_input);
  Expected<> Compute(Visit& visit);
  Expected<bool> Interpret(Visit& visit);
  void Adopt(Visit& visit, std::vector<Value> values);
  void StandIn(Visit& visit, std::string_view cause);
  onnx::TypeProto WithKnownSizes(onnx::TypeProto type) const;
  void Publish(Visit& visit, bool constant);
  void AddNearness(const Visit& visit, Margin margin, Data& outputs);
  void RecordCase(Visit& visit);
  void RecordGroup(const Visit& visit, const QuantisedGroup& group);
  std::string Describe(const onnx::NodeProto& node) const;

  const LoadedModel& model_;
  Reference& reference_;
  const Observer observer_;
  std::unordered_map<const onnx::GraphProto*, Schedule> schedules_;

  // The state of one walk.
  CaseRecorder* recorder_ = nullptr;
  Disturbance disturbance_;
  bool finds_ties_ = false;
  int seed_ = 0;
  WalkSummary summary_;
  /// The sizes that the inputs give to named dimensions.
  std::unordered_map<std::string, int64_t> named_sizes_;
  uint64_t moment_ = 0;
  int64_t trips_left_ = 0;
};

}  // namespace opgrid
