#include "shared/results/nodes.h"

#include <algorithm>

namespace opgrid {

std::vector<std::reference_wrapper<const std::string>> CaseIdsOf(const v1::Node& node) {
  std::vector<std::reference_wrapper<const std::string>> ids;
  if (!node.case_id().empty()) ids.emplace_back(node.case_id());
  if (!node.group_case_id().empty()) ids.emplace_back(node.group_case_id());
  return ids;
}

std::string NodeLabel(const std::string& name, const std::string& path) {
  return name.empty() ? "node " + path : name;
}

std::string NodeLabel(const v1::Node& node) { return NodeLabel(node.name(), node.path()); }

std::string OuterPath(const std::string& path) { return path.substr(0, path.find('/')); }

std::map<std::string, std::vector<std::string>> SkippedNodes(const v1::Model& model) {
  std::map<std::string, std::vector<std::string>> by_reason;
  for (const v1::Node& node : model.nodes()) {
    if (node.has_skipped()) by_reason[node.skipped()].push_back(NodeLabel(node));
  }
  return by_reason;
}

bool IsOnCpu(const v1::Node& node, const v1::Model& model, const v1::Result& whole) {
  return std::ranges::any_of(whole.on_cpu(), [&](const v1::NodeOnCpu& placed) {
    if (!placed.node().empty() && placed.node() == node.name()) return true;
    return placed.op() == node.op() &&
           (placed.node().empty() ||
            !std::ranges::contains(model.nodes(), placed.node(), &v1::Node::name));
  });
}

bool IsExtremeTwin(const v1::Case& one, double magnitude) {
  constexpr double kLeastRatio = 4;
  // Each new twin is stored, so it must be clearly larger than the last.
  constexpr double kLeastGrowth = 1.25;
  return magnitude > kLeastRatio * one.magnitude() &&
         magnitude > kLeastGrowth * one.twin_magnitude();
}

const std::string& DataOf(const v1::Model& model) {
  return model.data().empty() ? model.trial() : model.data();
}

}  // namespace opgrid
