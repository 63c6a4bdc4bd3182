// --remove

#include <ranges>

#include "graph/changes/wiring.h"
#include "graph/editing/edits/edit.h"
#include "graph/editing/edits/supersede.h"
#include "graph/editing/near_names.h"
#include "graph/editing/selection.h"
#include "shared/base/text.h"

namespace opgrid {
namespace {

/// Returns whether an Identity has to stay in its place.
Expected<bool> Bypass(const NodeSite& site, Wiring& wiring) {
  const onnx::NodeProto& node = *site.node;
  for (const std::string& further : node.output() | std::views::drop(1)) {
    if (wiring.IsUsed(further))
      return Invalid("its output '{}' is used too; try --replace", further);
  }
  if (node.output().empty() || !wiring.IsUsed(node.output(0))) return false;
  if (node.input().empty() || node.input(0).empty()) {
    return Invalid("it has no input to pass on; try --replace");
  }
  const std::string source = node.input(0);
  const std::string result = node.output(0);
  if (!wiring.IsOutput(result)) {
    wiring.Redirect(result, source);
    return false;
  }
  // An output keeps its name, so the source takes it, unless the source must keep its own too.
  if (wiring.WriterOf(source) == nullptr || wiring.IsOutput(source)) {
    wiring.Add(AddNode(site.graph(), "Identity", node.name(), {source}, {result}));
    return true;
  }
  wiring.Rename(source, result);
  return false;
}

}  // namespace

Expected<std::string> RemoveNodes(EditedModel& work, EditArguments arguments) {
  const std::vector<NodeSite> sites = TRY(SelectNodes(work.model, arguments[0]));
  std::string done = std::format("removed {}: {}", Count(sites.size(), "node"), ListNodes(sites));
  std::vector<std::string> identities;
  TRY(SupersedeNodes(sites, [&](const NodeSite& site, Wiring& wiring) -> Expected<> {
    if (TRY(Bypass(site, wiring))) identities.push_back(site.Label());
    return {};
  }));
  if (identities.empty()) return done;
  return std::format("{}; an Identity stands in for {}, so that an output keeps its name", done,
                     ListNames(identities));
}

}  // namespace opgrid
