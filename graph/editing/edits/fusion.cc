// --break-fusion

#include <onnx/defs/schema.h>

#include <algorithm>
#include <ranges>

#include "graph/changes/break_fusion.h"
#include "graph/changes/types.h"
#include "graph/core/loaded_model.h"
#include "graph/editing/edits/edit.h"
#include "graph/editing/edits/observe.h"
#include "graph/editing/selection.h"
#include "shared/base/text.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

/// The node's inputs and outputs that its schema gives the same type as `value`.
std::vector<std::string> TypeMates(const onnx::NodeProto& node, const std::string& value,
                                   int64_t opset) {
  const onnx::OpSchema* schema =
      onnx::OpSchemaRegistry::Schema(std::string(StandardOp(node)), static_cast<int>(opset));
  if (schema == nullptr) return {};
  std::map<std::string, std::vector<std::string>> by_constraint;
  const auto add = [&](const auto& values, const auto& formals) {
    for (const auto& [name, formal] : std::views::zip(values, formals)) {
      if (!name.empty() && formal.GetIsHomogeneous()) {
        by_constraint[formal.GetTypeStr()].push_back(name);
      }
    }
  };
  add(node.input(), schema->inputs());
  add(node.output(), schema->outputs());
  for (const std::vector<std::string>& mates : std::views::values(by_constraint)) {
    if (std::ranges::contains(mates, value)) return mates;
  }
  return {};
}

/// Inference stops at a custom operator, but what follows one may still settle the type.
const onnx::TypeProto* TypeByReaders(const NodeSite& site, const std::string& value,
                                     const Types& types, int64_t opset) {
  std::set<std::string> seen = {value};
  for (std::vector<std::string> open = {value}; !open.empty();) {
    const std::string next = std::move(open.back());
    open.pop_back();
    if (const onnx::TypeProto* type = types.Find(site, next)) return type;
    for (const onnx::NodeProto& node : site.graph().node()) {
      if (!std::ranges::contains(node.input(), next)) continue;
      for (const std::string& mate : TypeMates(node, next, opset)) {
        if (seen.insert(mate).second) open.push_back(mate);
      }
    }
  }
  return nullptr;
}

Expected<> BreakAt(EditedModel& work, const NodeSite& site, int slot, const Types& types,
                   Names& names) {
  const std::string value = site.node->input(slot);
  const onnx::TypeProto* known =
      TypeByReaders(site, value, types, ReadDialect(work.model).opsets[""]);
  const std::optional<onnx::TypeProto> type = known != nullptr ? *known : ObserveType(work, value);
  if (!type) return Invalid("nothing tells the type of its input '{}'", value);
  if (!type->has_tensor_type()) {
    return Invalid("its input '{}' is a {}, and Mul takes only tensors", value,
                   DescribeTypeProto(*type));
  }
  return BreakFusion(work.model, site, slot, type->tensor_type().elem_type(), names);
}

}  // namespace

Expected<std::string> BreakFusions(EditedModel& work, EditArguments arguments) {
  std::vector<NodeSite> sites = TRY(MatchNodes(work.model, arguments[0]));
  const std::string matched = ListNodes(sites);
  // A pattern for a whole layer also matches its Constants.
  std::erase_if(sites, [](const NodeSite& site) { return !LastInputSlot(*site.node); });
  if (sites.empty()) return Invalid("it matches only {}, with no input to multiply", matched);
  const Types types(work.model);
  Names names(work.graph());
  for (const NodeSite& site : sites) {
    TRY(WithContext(std::format("node '{}'", site.Label()),
                    BreakAt(work, site, *LastInputSlot(*site.node), types, names)));
  }
  return std::format("put a Mul by 1 before {}: {}", Count(sites.size(), "node"), ListNodes(sites));
}

}  // namespace opgrid
