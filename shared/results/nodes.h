#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "opgrid/v1/plan.pb.h"

// The nodes of a plan's models.
namespace opgrid {

/// Its own case and its quantised group's, as far as it has them. They refer into the node.
std::vector<std::reference_wrapper<const std::string>> CaseIdsOf(const v1::Node& node);

/// Its name, or its path if it has none.
std::string NodeLabel(const v1::Node& node);

/// The labels of the model's skipped nodes, by the reason.
std::map<std::string, std::vector<std::string>> SkippedNodes(const v1::Model& model);

}  // namespace opgrid
