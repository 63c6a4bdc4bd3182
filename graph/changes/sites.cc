#include "graph/changes/sites.h"

#include <format>
#include <ranges>

#include "shared/models/traversal.h"

namespace opgrid {
namespace {

void AddSites(onnx::GraphProto& graph, std::vector<onnx::GraphProto*> scopes,
              const std::string& prefix, std::vector<NodeSite>& sites) {
  scopes.push_back(&graph);
  for (int index = 0; index < graph.node_size(); ++index) {
    onnx::NodeProto& node = *graph.mutable_node(index);
    const std::string path = prefix + std::to_string(index);
    sites.push_back({&node, scopes, path});
    for (const auto& [named, inner] : std::views::zip(Subgraphs(node), MutableSubgraphs(node))) {
      AddSites(*inner, scopes, std::format("{}/{}/", path, named.label), sites);
    }
  }
}

}  // namespace

std::string NodeSite::Label() const {
  return node->name().empty() ? std::format("{}#{}", node->op_type(), path) : node->name();
}

std::vector<NodeSite> AllSites(onnx::GraphProto& graph) {
  std::vector<NodeSite> sites;
  AddSites(graph, {}, "", sites);
  return sites;
}

}  // namespace opgrid
