#include "graph/editing/defects.h"

#include <onnx/shape_inference/implementation.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "graph/changes/sites.h"
#include "graph/changes/skeleton.h"
#include "graph/core/loaded_model.h"
#include "graph/core/order.h"
#include "graph/core/validity.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

/// Walks the graphs in the file's order, as the checker does.
class Auditor {
 public:
  explicit Auditor(onnx::ModelProto& model) : dialect_(ReadDialect(model)) {
    for (const NodeSite& site : AllSites(*model.mutable_graph())) labels_[site.node] = site.Label();
    Audit(model.graph());
  }

  std::vector<Defect> Finish() && { return std::move(defects_); }

 private:
  struct Scope {
    std::set<std::string_view> defined;
    /// Each node's place in a sorted graph, by its outputs.
    std::map<std::string_view, int> ranks;
    int current_rank = 0;
  };

  void Audit(const onnx::GraphProto& graph) {
    Scope own{InitializerNames(graph) | std::ranges::to<std::set>()};
    for (const auto& input : graph.input()) own.defined.insert(input.name());
    std::vector<int> ranks(graph.node_size());
    for (int rank = 0; const int index : RunOrder(graph)) {
      ranks[index] = rank++;
      for (const std::string& value : graph.node(index).output()) {
        if (!own.defined.contains(value)) own.ranks.emplace(value, ranks[index]);
      }
    }
    scopes_.push_back(std::move(own));
    std::set<std::string_view> names;
    for (int index = 0; index < graph.node_size(); ++index) {
      const onnx::NodeProto& node = graph.node(index);
      scopes_.back().current_rank = ranks[index];
      if (!node.name().empty() && !names.insert(node.name()).second) {
        Add(node, "another node has the same name");
      }
      AuditNode(node);
    }
    for (const auto& output : graph.output()) {
      if (IsDefined(output.name())) continue;
      defects_.push_back({"", std::format("nothing gives the output '{}'", output.name())});
    }
    scopes_.pop_back();
  }

  void AuditNode(const onnx::NodeProto& node) {
    for (const std::string& value : node.input()) {
      if (value.empty()) continue;
      if (ClosesCycle(value)) {
        Add(node, std::format("it is on a cycle through '{}'", value));
      } else if (!IsDefined(value)) {
        Add(node, ExplainUndefined(value));
      }
    }
    if (std::string cause = FindNodeDefect(node, dialect_); !cause.empty()) Add(node, cause);
    for (const Subgraph& inner : Subgraphs(node)) Audit(*inner.graph);
    for (const std::string& value : node.output()) {
      if (value.empty()) continue;
      if (IsDefined(value)) Add(node, std::format("the name of its output '{}' is taken", value));
      scopes_.back().defined.insert(value);
    }
  }

  bool IsDefined(std::string_view value) const {
    return std::ranges::any_of(scopes_, [&](auto& scope) { return scope.defined.contains(value); });
  }

  bool ClosesCycle(std::string_view value) const {
    for (const Scope& scope : scopes_ | std::views::reverse) {
      const auto writer = scope.ranks.find(value);
      if (writer != scope.ranks.end()) return writer->second >= scope.current_rank;
      if (scope.defined.contains(value)) return false;
    }
    return false;
  }

  std::string ExplainUndefined(std::string_view value) const {
    if (std::ranges::any_of(scopes_, [&](auto& scope) { return scope.ranks.contains(value); })) {
      return std::format("it is listed before the node that gives '{}'", value);
    }
    return std::format("nothing gives its input '{}'", value);
  }

  void Add(const onnx::NodeProto& node, std::string cause) {
    defects_.push_back({labels_.at(&node), std::move(cause)});
  }

  const Dialect dialect_;
  std::map<const onnx::NodeProto*, std::string> labels_;
  std::vector<Scope> scopes_;
  std::vector<Defect> defects_;
};

}  // namespace

std::string Defect::Text() const {
  return node.empty() ? cause : std::format("node '{}': {}", node, cause);
}

std::vector<Defect> ListDefects(onnx::ModelProto& model) {
  std::string first = FindDefect(model);
  if (first.empty()) return {};
  std::vector<Defect> defects = Auditor(model).Finish();
  if (defects.empty()) defects.push_back({"", std::move(first)});
  return defects;
}

std::optional<Defect> FindMisfit(const onnx::ModelProto& model) try {
  onnx::ModelProto skeleton = Skeleton(model);
  onnx::shape_inference::InferShapes(
      skeleton, onnx::OpSchemaRegistry::Instance(),
      onnx::ShapeInferenceOptions(true, 1, MayPropagateData(skeleton)));
  return std::nullopt;
} catch (const std::exception& error) {
  // Each further line follows from the first, and the last node on a line is the innermost.
  static const RE2 first(R"(^.*\(op_type:[^,]*, node name: (.*?)\): (.*))");
  Defect defect{.cause = error.what()};
  RE2::PartialMatch(error.what(), first, &defect.node, &defect.cause);
  defect.cause = TidyMessage(defect.cause);
  // A node that the checker refuses leaves its readers without a type, which is nothing new.
  static const RE2 untyped("is null|expected to have (tensor|type)");
  if (RE2::PartialMatch(defect.cause, untyped)) return std::nullopt;
  return defect;
}

}  // namespace opgrid
