#include "graph/sharding/piece_tracer.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "graph/core/fragment_id.h"
#include "graph/core/operators.h"
#include "graph/core/order.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

/// A piece's number has one byte. Further pieces share the last number.
constexpr size_t kMostPieces = 256;

bool KeepsOrder(const onnx::NodeProto& node) {
  const std::string_view op = StandardOp(node);
  return KeepsLayout(node) || op == "QuantizeLinear" || op == "DequantizeLinear";
}

/// Its first output holds some elements of its first input.
bool Picks(std::string_view op) {
  constexpr std::array kPicking = {"GatherElements", "GatherND", "MaxPool", "ReduceMax", "TopK"};
  return std::ranges::contains(kPicking, op);
}

/// The inputs whose elements the node passes on. None if it computes.
std::vector<std::string_view> MovedInputs(const onnx::NodeProto& node) {
  constexpr std::array kRearranging = {"DepthToSpace", "Gather", "Slice", "Split", "Transpose"};
  const std::string_view op = StandardOp(node);
  if (op == "Concat") return {node.input().begin(), node.input().end()};
  const bool moves = KeepsOrder(node) || std::ranges::contains(kRearranging, op);
  if (!moves || node.input().empty()) return {};
  return {node.input(0)};
}

}  // namespace

PieceTracer::PieceTracer(const LoadedModel& model, Reference& reference)
    : model_(model), reference_(reference) {
  const onnx::GraphProto& graph = model.proto.graph();
  for (const auto& output : graph.output()) moved_to_output_.insert(output.name());
  for (const int index : RunOrder(graph) | std::views::reverse) {
    const auto is_moved = [&](std::string_view name) { return moved_to_output_.contains(name); };
    if (std::ranges::any_of(graph.node(index).output(), is_moved)) {
      moved_to_output_.insert_range(MovedInputs(graph.node(index)));
    }
  }
}

void PieceTracer::Observe(const Step& step, Scope& scope) {
  const onnx::NodeProto& node = *step.node;
  const std::string_view op = StandardOp(node);
  const std::vector<std::string_view> moved = MovedInputs(node);
  const auto& sources = op == "Mul" || op == "Sqrt" ? step.reads : moved;
  const auto is_probability = [&](std::string_view name) { return probabilities_.contains(name); };
  if (op == "Sigmoid" || op == "Softmax" ||
      (!sources.empty() && std::ranges::all_of(sources, is_probability))) {
    probabilities_.insert_range(step.exposed);
  } else if (Picks(op) && is_probability(node.input(0))) {
    probabilities_.insert(node.output(0));
  }
  const auto is_numeric = [&](std::string_view name) {
    return !scope.Find(name).missing && scope.Find(name).value().IsNumeric();
  };
  const auto is_wanted = [&](std::string_view name) { return moved_to_output_.contains(name); };
  if (!moved.empty() && (op == "Concat" || numbers_.contains(moved[0])) &&
      std::ranges::any_of(step.exposed, is_wanted) &&
      std::ranges::all_of(step.exposed, is_numeric)) {
    Trace(step, scope);
  }
  for (const std::string_view name : step.finished) numbers_.erase(name);
}

void PieceTracer::Trace(const Step& step, Scope& scope) {
  if (KeepsOrder(*step.node)) {
    Value numbers = numbers_.at(step.node->input(0));
    numbers.shape = scope.Find(step.exposed[0]).value().shape;
    numbers_[step.exposed[0]] = std::move(numbers);
    return;
  }
  std::map<std::string_view, Operand> numbered;
  for (const std::string_view name : MovedInputs(*step.node)) {
    numbered[name] = {NumbersOf(name, scope.Find(name).value().shape)};
  }
  const auto find = [&](std::string_view name) -> const Operand* {
    return numbered.contains(name) ? &numbered.at(name) : &scope.Find(name).operand;
  };
  const Fragment fragment = CutFragment({&step.node, 1}, step.exposed, find, model_.dialect);
  const auto outputs = reference_.Run(fragment, FragmentId(fragment));
  if (!outputs) return;
  for (const auto& [name, numbers] : std::views::zip(step.exposed, *outputs)) {
    numbers_[name] = numbers;
  }
}

Value PieceTracer::NumbersOf(std::string_view name, const Sizes& shape) {
  if (const auto known = numbers_.find(name); known != numbers_.end()) return known->second;
  if (are_probabilities_.size() < kMostPieces) are_probabilities_.push_back(true);
  if (!probabilities_.contains(name)) are_probabilities_.back() = false;
  return MakeTensor(kFloat32, shape, [&](size_t) { return are_probabilities_.size() - 1; });
}

Expected<> PieceTracer::Describe(std::string_view name, v1::ExpectedOutput& output,
                                 const BlobStore& blobs) const {
  const ElementType* type = FindElementType(output.value().tensor().element_type());
  if (type == nullptr || type->kind != ElementType::Kind::kFloat) return {};
  const auto numbers = numbers_.find(name);
  if (numbers == numbers_.end()) {
    if (probabilities_.contains(name)) output.add_probabilities(true);
    return {};
  }
  output.set_pieces(TRY(blobs.Put(ConvertTensor(numbers->second, kUint8).data.view)));
  output.mutable_probabilities()->Assign(are_probabilities_.begin(), are_probabilities_.end());
  return {};
}

}  // namespace opgrid
