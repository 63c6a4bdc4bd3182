#include "graph/core/order.h"

#include <ranges>
#include <string_view>
#include <unordered_map>

#include "shared/models/traversal.h"

namespace opgrid {
namespace {

/// A depth-first search with a stack of its own, since a chain may be a million nodes long.
class Sorter {
 public:
  explicit Sorter(const onnx::GraphProto& graph) : graph_(graph), seen_(graph.node_size()) {
    for (int index = 0; index < graph.node_size(); ++index) {
      for (const std::string& name : graph.node(index).output()) writers_.emplace(name, index);
    }
  }

  void AddWriterOf(std::string_view name) {
    if (const auto writer = writers_.find(name); writer != writers_.end()) Add(writer->second);
  }

  std::vector<int> Finish() && {
    for (int index = 0; index < graph_.node_size(); ++index) Add(index);
    return std::move(order_);
  }

 private:
  void Add(int root) {
    std::vector<std::pair<int, bool>> stack = {{root, false}};
    while (!stack.empty()) {
      const auto [index, inputs_done] = stack.back();
      stack.pop_back();
      if (inputs_done) order_.push_back(index);
      if (seen_[index]) continue;
      seen_[index] = true;
      stack.emplace_back(index, true);
      for (const std::string_view name : Reads(graph_.node(index)) | std::views::reverse) {
        const auto writer = writers_.find(name);
        if (writer != writers_.end()) stack.emplace_back(writer->second, false);
      }
    }
  }

  const onnx::GraphProto& graph_;
  std::unordered_map<std::string_view, int> writers_;
  std::vector<bool> seen_;
  std::vector<int> order_;
};

}  // namespace

std::vector<int> RunOrder(const onnx::GraphProto& graph) { return Sorter(graph).Finish(); }

std::vector<int> CanonicalOrder(const onnx::GraphProto& graph) {
  Sorter sorter(graph);
  for (const auto& output : graph.output()) sorter.AddWriterOf(output.name());
  return std::move(sorter).Finish();
}

}  // namespace opgrid
