// --remove

#include <algorithm>
#include <ranges>

#include "graph/changes/wiring.h"
#include "graph/editing/edits/edit.h"
#include "graph/editing/near_names.h"
#include "graph/editing/selection.h"
#include "shared/base/text.h"

namespace opgrid {
namespace {

/// Returns whether an Identity has to stay in its place.
Expected<bool> Bypass(const NodeSite& site) {
  onnx::GraphProto& graph = site.graph();
  onnx::NodeProto& node = *site.node;
  const Wiring wiring(graph);
  for (const std::string& further : node.output() | std::views::drop(1)) {
    if (wiring.IsUsed(further))
      return Invalid("its output '{}' is used too; try --replace", further);
  }
  if (node.output().empty() || !wiring.IsUsed(node.output(0))) {
    EraseNode(graph, node);
    return false;
  }
  if (node.input().empty() || node.input(0).empty()) {
    return Invalid("it has no input to pass on; try --replace");
  }
  const std::string source = node.input(0);
  const std::string result = node.output(0);
  const std::string name = node.name();
  EraseNode(graph, node);
  if (!wiring.IsOutput(result)) {
    RedirectReads(graph, result, source);
    return false;
  }
  // An output keeps its name, so the source takes it, unless the source must keep its own too.
  onnx::NodeProto* writer = wiring.WriterOf(source);
  if (writer == nullptr || wiring.IsOutput(source)) {
    AddNode(graph, "Identity", name, {source}, {result});
    return true;
  }
  std::ranges::replace(*writer->mutable_output(), source, result);
  RedirectReads(graph, source, result);
  return false;
}

}  // namespace

Expected<std::string> RemoveNodes(EditedModel& work, EditArguments arguments) {
  const std::vector<NodeSite> sites = TRY(SelectNodes(work.model, arguments[0]));
  std::string done = std::format("removed {}: {}", Count(sites.size(), "node"), ListNodes(sites));
  std::vector<std::string> identities;
  // Inner nodes go before the node that holds them.
  for (const NodeSite& site : sites | std::views::reverse) {
    const std::string label = site.Label();
    if (TRY(WithContext(std::format("node '{}'", label), Bypass(site))))
      identities.push_back(label);
  }
  if (identities.empty()) return done;
  return std::format("{}; an Identity stands in for {}, so that an output keeps its name", done,
                     ListNames(identities));
}

}  // namespace opgrid
