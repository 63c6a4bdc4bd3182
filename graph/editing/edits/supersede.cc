#include "graph/editing/edits/supersede.h"

#include <map>
#include <ranges>

namespace opgrid {

Expected<> SupersedeNodes(const std::vector<NodeSite>& sites,
                          const std::function<Expected<>(const NodeSite&, Wiring&)>& change) {
  // Inner graphs go first, since their changes alter what the node that holds them reads.
  std::map<size_t, std::vector<const NodeSite*>, std::greater<>> by_depth;
  for (const NodeSite& site : sites | std::views::reverse) {
    by_depth[site.scopes.size()].push_back(&site);
  }
  const auto share_a_graph = [](const NodeSite* one, const NodeSite* other) {
    return &one->graph() == &other->graph();
  };
  for (const auto& level : std::views::values(by_depth)) {
    for (const auto group : std::views::chunk_by(level, share_a_graph)) {
      onnx::GraphProto& graph = group.front()->graph();
      Wiring wiring(graph);
      std::unordered_set<const onnx::NodeProto*> needless;
      for (const NodeSite* site : group) {
        const std::string subject = std::format("node '{}'", site->Label());
        wiring.Forget(*site->node);
        TRY(WithContext(subject, change(*site, wiring)));
        needless.insert(site->node);
      }
      EraseNodes(graph, needless);
    }
  }
  return {};
}

}  // namespace opgrid
