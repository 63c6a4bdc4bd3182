// --replace

#include <algorithm>
#include <ranges>

#include "graph/changes/wiring.h"
#include "graph/editing/edits/edit.h"
#include "graph/editing/edits/node_text.h"
#include "graph/editing/edits/supersede.h"
#include "graph/editing/selection.h"
#include "shared/base/text.h"

namespace opgrid {
namespace {

Expected<> ReplaceNode(EditedModel& work, const NodeSite& site, Wiring& wiring,
                       onnx::GraphProto piece, Names& names) {
  const onnx::NodeProto& node = *site.node;
  std::map<std::string, std::string> slots;
  for (int at = 0; at < node.input_size(); ++at) slots[std::format("in{}", at)] = node.input(at);
  for (int at = 0; at < node.output_size(); ++at) slots[std::format("out{}", at)] = node.output(at);
  RenameValues(piece, slots);
  for (const std::string& value : FreeValues(piece)) {
    if (std::ranges::contains(node.input(), value) || wiring.Defines(value)) continue;
    TRY(FindValue(work.graph(), value));
  }

  const std::vector<std::string> assigned = DefinedValues(piece);
  for (int at = 0; at < node.output_size(); ++at) {
    if (wiring.IsUsed(node.output(at)) && !std::ranges::contains(assigned, node.output(at))) {
      return Invalid("its output '{}' is used, so assign out{}", node.output(at), at);
    }
  }
  if (onnx::NodeProto& last = *piece.mutable_node()->rbegin(); last.name().empty()) {
    last.set_name(node.name());
  }
  const int before = site.graph().node_size();
  Splice(work.model, site.graph(), wiring, std::move(piece), {std::from_range, node.output()},
         names);
  for (onnx::NodeProto& added : *site.graph().mutable_node() | std::views::drop(before)) {
    wiring.Add(added);
  }
  return {};
}

}  // namespace

Expected<std::string> ReplaceNodes(EditedModel& work, EditArguments arguments) {
  const std::vector<NodeSite> sites = TRY(SelectNodes(work.model, arguments[0]));
  const onnx::GraphProto piece = TRY(ParseNodes(arguments[1]));
  std::string done = std::format("replaced {}: {}", Count(sites.size(), "node"), ListNodes(sites));
  Names names(work.graph());
  TRY(SupersedeNodes(sites, [&](const NodeSite& site, Wiring& wiring) {
    return ReplaceNode(work, site, wiring, piece, names);
  }));
  return done;
}

}  // namespace opgrid
