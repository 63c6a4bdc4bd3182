#include "shared/results/nodes.h"

namespace opgrid {

std::vector<std::reference_wrapper<const std::string>> CaseIdsOf(const v1::Node& node) {
  std::vector<std::reference_wrapper<const std::string>> ids;
  if (!node.case_id().empty()) ids.emplace_back(node.case_id());
  if (!node.group_case_id().empty()) ids.emplace_back(node.group_case_id());
  return ids;
}

std::string NodeLabel(const v1::Node& node) {
  return node.name().empty() ? "node " + node.path() : node.name();
}

std::map<std::string, std::vector<std::string>> SkippedNodes(const v1::Model& model) {
  std::map<std::string, std::vector<std::string>> by_reason;
  for (const v1::Node& node : model.nodes()) {
    if (node.has_skipped()) by_reason[node.skipped()].push_back(NodeLabel(node));
  }
  return by_reason;
}

}  // namespace opgrid
