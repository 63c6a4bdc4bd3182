#include "graph/sharding/walker.h"

#include <algorithm>
#include <ranges>

#include "graph/core/fragment_id.h"
#include "graph/core/operators.h"
#include "graph/reference/equivalents.h"
#include "graph/reference/known_faults.h"
#include "graph/sharding/control_flow.h"
#include "graph/sharding/doubts.h"
#include "graph/sharding/quantised_group.h"
#include "graph/sharding/traits.h"
#include "shared/models/limits.h"
#include "shared/models/traversal.h"
#include "shared/models/value_proto.h"

namespace opgrid {
namespace {

void Add(Demands& into, const Demands& from) {
  into.precision = std::max(into.precision, from.precision);
  if (into.second_opinion_fault.empty()) into.second_opinion_fault = from.second_opinion_fault;
}

/// Most nodes of some exports are Constants, and the reference would need a session for each.
std::optional<Expected<Value>> ReadConstant(const onnx::NodeProto& node) {
  if (StandardOp(node) != "Constant" || node.attribute_size() != 1 || node.output_size() != 1) {
    return std::nullopt;
  }
  const onnx::AttributeProto& attribute = node.attribute(0);
  if (attribute.has_t()) return FromProto(attribute.t());
  if (attribute.has_sparse_tensor()) return FromProto(attribute.sparse_tensor());
  return std::nullopt;
}

bool IsPlainTensor(const Datum& datum) {
  return !datum.missing && datum.value().IsTensor() && !datum.value().optional;
}

bool Contradicts(const onnx::TypeProto& recorded, const Value& value) {
  if (!value.IsTensor() || !recorded.tensor_type().has_shape()) return false;
  return !std::ranges::equal(recorded.tensor_type().shape().dim(), value.shape,
                             [](const auto& size, int64_t real) {
                               return size.dim_value() <= 0 || size.dim_value() == real;
                             });
}

/// Whether every run of the model gives the same outputs here, so that an exporter could have
/// stored them instead.
bool Folds(const Step& step, const Fragment& fragment, const Data& outputs, uint64_t moment,
           bool outermost) {
  const std::string_view op = StandardOp(*step.node);
  const auto is_fixed = [&](const Datum& output) {
    const Doubts& doubts = output.doubts;
    return IsPlainTensor(output) && doubts.random.since < moment && doubts.invented.since < moment;
  };
  if (!std::ranges::all_of(outputs, is_fixed)) return false;
  if (std::ranges::all_of(fragment.operands, &Operand::constant)) return true;
  if (op == "If") {
    return std::ranges::all_of(outputs, [](const Datum& each) { return each.operand.constant; });
  }
  return (op == "Shape" || op == "Size") && !(outermost && step.gives_graph_output);
}

}  // namespace

WalkSummary Walker::Record(const std::vector<Value>& inputs, CaseRecorder& recorder) {
  return Walk(inputs, &recorder, nullptr, true);
}

WalkSummary Walker::Rehearse(const std::vector<Value>& inputs) {
  return Walk(inputs, nullptr, nullptr, false);
}

WalkSummary Walker::Scrutinise(const std::vector<Value>& inputs) {
  return Walk(inputs, nullptr, nullptr, true);
}

WalkSummary Walker::Shaken(const std::vector<Value>& inputs) {
  Dice dice(0);
  return Disturbed(inputs, [&](const Operand& computed) { return Shake(computed.value, dice); });
}

WalkSummary Walker::Disturbed(const std::vector<Value>& inputs, Disturbance disturbance) {
  return Walk(inputs, nullptr, std::move(disturbance), false);
}

WalkSummary Walker::Reseeded(const std::vector<Value>& inputs, int seed) {
  seed_ = seed;
  WalkSummary summary = Rehearse(inputs);
  seed_ = 0;
  return summary;
}

WalkSummary Walker::Walk(const std::vector<Value>& inputs, CaseRecorder* recorder,
                         Disturbance disturbance, bool finds_ties) {
  recorder_ = recorder;
  disturbance_ = std::move(disturbance);
  finds_ties_ = finds_ties;
  summary_ = {};
  moment_ = 0;
  reference_.RestartDraws();
  trips_left_ = limits::kLoopTrips;
  Data data;
  for (const onnx::ValueInfoProto* info : FedInputs(model_.proto.graph())) {
    const Value& input = inputs[data.size()];
    data.push_back({{input}});
    const auto& declared = info->type().tensor_type().shape().dim();
    for (const auto& [dimension, size] : std::views::zip(declared, input.shape)) {
      if (!dimension.dim_param().empty()) named_sizes_[dimension.dim_param()] = size;
    }
  }
  summary_.outputs = WalkGraph(model_.proto.graph(), std::move(data), nullptr);
  return std::move(summary_);
}

Data Walker::WalkGraph(const onnx::GraphProto& graph, Data inputs, Scope* outer) {
  const Schedule& schedule = schedules_.try_emplace(&graph, graph).first->second;
  Scope scope(model_, schedule, outer);
  for (size_t at = 0; at < inputs.size(); ++at) {
    scope.Set(schedule.inputs[at]->name(), std::move(inputs[at]));
  }
  for (const Step& step : schedule.steps) {
    Take(step, scope);
    if (outer == nullptr && observer_ && !observer_(step, scope)) break;
    for (const std::string_view name : step.finished) scope.Drop(name);
  }
  Data outputs;
  for (const auto& output : graph.output()) outputs.push_back(scope.Find(output.name()));
  return outputs;
}

void Walker::Take(const Step& step, Scope& scope) {
  const onnx::NodeProto& node = *step.node;
  if (!step.clash.empty()) {
    return Refuse(step, scope, std::format("the name of its output '{}' is taken", step.clash),
                  true);
  }
  if (step.exposed.empty()) return Refuse(step, scope, "it has no outputs", true);
  for (const std::string_view name : step.reads) {
    const std::optional<Error> missing = scope.Find(name).missing;
    if (!missing) continue;
    if (missing->kind == Error::Kind::kInvalid && summary_.obstacle.empty()) {
      summary_.obstacle = missing->message;
    }
    return Lose(step, scope, missing->message, *missing);
  }
  if (const auto constant = ReadConstant(node)) {
    if (!*constant) return Refuse(step, scope, constant->error().message, true);
    if (recorder_ != nullptr) recorder_->Fold(node);
    return scope.Set(node.output(0), {{**constant, true}});
  }

  const auto find = [&](std::string_view name) -> const Operand* {
    return std::ranges::contains(step.reads, name) ? &scope.Find(name).operand : nullptr;
  };
  Fragment fragment = CutFragment({&step.node, 1}, step.exposed, find, model_.dialect);
  std::string id = FragmentId(fragment);
  Visit visit{step, scope, std::move(fragment), std::move(id), ++moment_};
  if (const Expected<> computed = Compute(visit); !computed) {
    const std::string& cause = computed.error().message;
    if (computed.error().kind == Error::Kind::kInvalid) {
      return Refuse(step, scope, cause, !reference_.Verify(visit.fragment, visit.id));
    }
    StandIn(visit, cause);
  }

  const bool outermost = &scope.schedule() == &schedules_.at(&model_.proto.graph());
  const bool constant = Folds(step, visit.fragment, visit.outputs, visit.moment, outermost);
  if (recorder_ != nullptr && !recorder_->IsSettled(node)) {
    // An NPU takes the integers, so dequantised weights are a case and yet stay constant.
    const bool folded = constant && node.op_type() != "DequantizeLinear";
    folded ? recorder_->Fold(node) : RecordCase(visit);
  }
  Publish(visit, constant);
}

void Walker::Lose(const Step& step, Scope& scope, std::string_view reason, const Error& passed_on) {
  ++summary_.lost;
  if (recorder_ != nullptr) recorder_->Skip(*step.node, reason);
  for (const std::string_view name : step.exposed) {
    if (name != step.clash) scope.Set(name, {.missing = passed_on});
  }
}

void Walker::Refuse(const Step& step, Scope& scope, std::string_view cause, bool for_any_input) {
  const bool on_stand_ins = !for_any_input && InheritedDoubts(step, scope).invented;
  std::string_view verdict = for_any_input ? "is invalid" : "cannot run";
  if (on_stand_ins) verdict = "cannot run on stand-in data";
  const std::string remark = std::format("{} {}: {}", Describe(*step.node), verdict, cause);
  if (!for_any_input && !on_stand_ins) ++summary_.refused;
  if (!on_stand_ins && summary_.obstacle.empty()) summary_.obstacle = remark;
  if (recorder_ != nullptr && !recorder_->IsSettled(*step.node)) summary_.remarks.push_back(remark);
  Lose(step, scope, std::format("it {}: {}", verdict, cause),
       {on_stand_ins ? Error::Kind::kUnavailable : Error::Kind::kInvalid, remark});
}

Expected<> Walker::Compute(Visit& visit) {
  if (seed_ != 0 && IsRandom(visit.fragment)) {
    Fragment reseeded = visit.fragment;
    SetSeed(reseeded, seed_ + static_cast<int>(visit.moment << 2));
    Adopt(visit, TRY(reference_.Run(reseeded, FragmentId(reseeded))));
  } else if (Subgraphs(*visit.step.node).empty() || !TRY(Interpret(visit))) {
    Adopt(visit, TRY(reference_.Run(visit.fragment, visit.id)));
  }
  return {};
}

Expected<bool> Walker::Interpret(Visit& visit) {
  const onnx::NodeProto& node = *visit.step.node;
  const Demands around = std::exchange(summary_.demands, {});
  const BodyRunner run = [&](const onnx::GraphProto& body, Data inputs) {
    return WalkGraph(body, std::move(inputs), &visit.scope);
  };
  auto outcome = RunControlFlow(node, visit.fragment.Opset(), visit.scope, run, trips_left_);
  visit.demands = std::exchange(summary_.demands, around);
  // The body went first, so that its valid nodes are cases even if another is not.
  const Expected<> verified = reference_.Verify(visit.fragment, visit.id);
  if (!verified && verified.error().kind == Error::Kind::kInvalid) TRY(verified);
  const std::optional<Data> slots = TRY(std::move(outcome));
  if (!slots) return false;
  for (int slot = 0; slot < node.output_size(); ++slot) {
    if (!std::ranges::contains(visit.step.exposed, node.output(slot))) continue;
    visit.outputs.push_back((*slots)[slot]);
  }
  if (recorder_ != nullptr && visit.demands.second_opinion_fault.empty()) {
    visit.demands.second_opinion_fault = SecondOpinionFault(visit.fragment);
  }
  return visit.interpreted = true;
}

void Walker::Adopt(Visit& visit, std::vector<Value> values) {
  Doubts doubts = InheritedDoubts(visit.step, visit.scope);
  if (IsRandom(visit.fragment)) {
    doubts.random = NewDoubt(visit.moment, "");
    summary_.fewest_random = std::min(summary_.fewest_random, values[0].count());
  }
  if (const std::string_view unsettled = UnsettledMeaning(visit.fragment); !unsettled.empty()) {
    doubts.fragile = NewDoubt(visit.moment, std::string(unsettled));
  }
  for (Value& value : values) visit.outputs.push_back({{std::move(value)}, {}, doubts});
  visit.demands.precision = PrecisionOf(visit.fragment, visit.outputs);
  if (recorder_ != nullptr) visit.demands.second_opinion_fault = SecondOpinionFault(visit.fragment);
  if (std::ranges::all_of(visit.fragment.operands, &Operand::constant)) return;
  for (Datum& output : visit.outputs) AddRounding(visit.fragment, visit.demands.precision, output);
}

void Walker::Publish(Visit& visit, bool constant) {
  const Step& step = visit.step;
  const bool computed = !visit.interpreted && visit.types.empty();
  if (computed && finds_ties_ && !constant) {
    const Doubts from = InheritedDoubts(step, visit.scope);
    AddNearness(visit, ModelMargin(from.precision, from.rounded), visit.outputs);
  }
  const auto group = computed && recorder_ != nullptr ? JoinGroup(step, visit.scope) : nullptr;
  if (group && group->centre == step.node) {
    group->moment = visit.moment;
    group->second_opinion_fault = visit.demands.second_opinion_fault;
  }
  if (group && group->IsComplete() && !constant) RecordGroup(visit, *group);

  Add(summary_.demands, visit.demands);
  for (size_t at = 0; at < visit.outputs.size(); ++at) {
    Datum& output = visit.outputs[at];
    Add(summary_.demands, {output.doubts.precision});
    output.operand = {output.value(), constant};
    if (group && !group->IsComplete()) output.group = group;
    if (disturbance_ && computed && output.doubts.rounded && !OnlyMovesData(*step.node)) {
      output.operand.value = disturbance_(output.operand);
    }
    if (!disturbance_ && computed && !constant && HasNan(output.value())) ++summary_.nans;
    const auto& recorded = visit.scope.schedule().recorded;
    const auto type = recorded.find(step.exposed[at]);
    if (type != recorded.end() && !output.missing && Contradicts(*type->second, output.value())) {
      ++summary_.stale;
    }
    visit.scope.Set(step.exposed[at], std::move(output));
  }
}

std::string Walker::Describe(const onnx::NodeProto& node) const {
  return recorder_ == nullptr ? node.op_type() : recorder_->Describe(node);
}

}  // namespace opgrid
