#include "graph/deriving/stages.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "graph/core/operators.h"
#include "graph/core/order.h"
#include "graph/sharding/walker.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

/// docs/limits.md states both.
constexpr size_t kMostCompiledParts = 8;
constexpr double kLeastShareOfAPart = 0.03;

class StageAssigner {
 public:
  StageAssigner(const onnx::GraphProto& graph, const v1::Splitting& splitting)
      : graph_(graph), stages_{.order = RunOrder(graph)}, work_(graph.node_size()) {
    stages_.of_node.resize(graph.node_size());
    std::map<std::string, int> by_path;
    for (const int index : stages_.order) {
      by_path[std::to_string(index)] = index;
      for (const std::string& name : graph.node(index).output()) writers_[name] = index;
    }
    for (const std::string& path : splitting.on_cpu()) {
      if (by_path.contains(path)) on_cpu_.insert(by_path[path]);
    }
    for (const v1::NodeWork& node : splitting.work()) {
      if (by_path.contains(node.path())) work_[by_path[node.path()]] = node.operations();
    }
  }

  /// `plain` has the values that every toolchain takes at the edge of a model.
  Stages Run(const std::set<std::string_view>& plain) && {
    FollowShapes();
    do {
      Place();
    } while (MoveOddEdges(plain) || MoveSmallestStage());
    return std::move(stages_);
  }

 private:
  /// Finds what is folded, what varies in shape, and the nodes at which the data decides a shape.
  void FollowShapes() {
    std::set<std::string_view> fixed(std::from_range, InitializerNames(graph_));
    std::set<std::string_view> of_shapes = fixed;
    for (const int index : stages_.order) {
      const onnx::NodeProto& node = graph_.node(index);
      const std::string_view op = StandardOp(node);
      const std::vector<std::string_view> reads = Reads(node);
      const auto all_in = [&](const auto& set) {
        return !AlwaysDraws(node) &&
               std::ranges::all_of(reads, [&](auto name) { return set.contains(name); });
      };
      const bool measures = op == "Shape" || op == "Size";
      bool varies =
          std::ranges::any_of(reads, [&](auto name) { return stages_.varying.contains(name); });
      if (measures || all_in(of_shapes)) of_shapes.insert_range(node.output());
      if ((measures && !varies) || all_in(fixed)) {
        const bool gives_output = std::ranges::any_of(graph_.output(), [&](const auto& output) {
          return std::ranges::contains(node.output(), output.name());
        });
        if (gives_output) on_cpu_.insert(index);
        // An NPU wants quantised weights as they are.
        if (!gives_output && op != "DequantizeLinear") {
          stages_.of_node[index] = Stages::kFolded;
          fixed.insert_range(node.output());
        }
        continue;
      }
      for (int slot = 0; slot < node.input_size(); ++slot) {
        const std::string& name = node.input(slot);
        if (name.empty() || fixed.contains(name) || !DecidesShape(node, slot)) continue;
        varies = true;
        if (!of_shapes.contains(name)) on_cpu_.insert(index);
      }
      if (AlwaysDraws(node)) on_cpu_.insert(index);
      if (varies && !measures) stages_.varying.insert_range(node.output());
    }
  }

  /// -1 for an input, an initializer and a folded value.
  int WriterOf(std::string_view name) const {
    const auto found = writers_.find(name);
    return found == writers_.end() || stages_.of_node[found->second] == Stages::kFolded
               ? -1
               : found->second;
  }

  /// Each node goes into the first stage of its kind that comes after all that it reads.
  void Place() {
    for (const int index : stages_.order) {
      int& stage = stages_.of_node[index];
      if (stage == Stages::kFolded) continue;
      stage = 0;
      for (const std::string_view name : Reads(graph_.node(index))) {
        if (const int writer = WriterOf(name); writer >= 0)
          stage = std::max(stage, stages_.of_node[writer]);
      }
      if (Stages::IsCompiled(stage) == on_cpu_.contains(index)) ++stage;
    }
  }

  bool MoveOddEdges(const std::set<std::string_view>& plain) {
    const size_t before = on_cpu_.size();
    for (const int index : stages_.order) {
      const int stage = stages_.of_node[index];
      for (const std::string_view name : Reads(graph_.node(index))) {
        const int writer = WriterOf(name);
        if (stage == Stages::kFolded || writer < 0 || stages_.of_node[writer] == stage ||
            plain.contains(name))
          continue;
        on_cpu_.insert(Stages::IsCompiled(stages_.of_node[writer]) ? writer : index);
      }
    }
    return on_cpu_.size() > before;
  }

  bool MoveSmallestStage() {
    std::map<int, uint64_t> work;
    for (const auto& [stage, operations] : std::views::zip(stages_.of_node, work_)) {
      if (Stages::IsCompiled(stage)) work[stage] += operations;
    }
    if (work.empty()) return false;
    const auto [smallest, least] =
        *std::ranges::min_element(work, {}, [](const auto& each) { return each.second; });
    const auto all = static_cast<double>(std::ranges::fold_left(work_, uint64_t{0}, std::plus()));
    if (work.size() <= kMostCompiledParts && static_cast<double>(least) > kLeastShareOfAPart * all)
      return false;
    for (const int index : stages_.order) {
      if (stages_.of_node[index] == smallest) on_cpu_.insert(index);
    }
    return true;
  }

  const onnx::GraphProto& graph_;
  Stages stages_;
  std::vector<uint64_t> work_;
  std::map<std::string_view, int> writers_;
  std::set<int> on_cpu_;
};

}  // namespace

Expected<Stages> AssignStages(const LoadedTrial& loaded, const v1::Splitting& splitting,
                              Reference& reference) {
  std::set<std::string_view> plain;
  Walker walker(loaded.model, reference, [&](const Step& step, Scope& scope) {
    for (const std::string_view name : step.exposed) {
      const Value& value = scope.Find(name).value();
      if (value.IsTensor() && value.type == kFloat32 && !value.shape.empty() && value.count() > 0)
        plain.insert(name);
    }
    return true;
  });
  if (walker.Rehearse(loaded.inputs).lost > 0) return Invalid("the reference cannot run all of it");
  return StageAssigner(loaded.model.proto.graph(), splitting).Run(plain);
}

}  // namespace opgrid
