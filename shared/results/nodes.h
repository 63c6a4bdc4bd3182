#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "opgrid/v1/plan.pb.h"
#include "opgrid/v1/result.pb.h"

// The nodes of a plan's models.
namespace opgrid {

/// Its own case and its quantised group's, as far as it has them. They refer into the node.
std::vector<std::reference_wrapper<const std::string>> CaseIdsOf(const v1::Node& node);

/// Its name, or its path if it has none.
std::string NodeLabel(const std::string& name, const std::string& path);
std::string NodeLabel(const v1::Node& node);

/// The path of the main graph's node that holds this one, or is this one.
std::string OuterPath(const std::string& path);

/// The labels of the model's skipped nodes, by the reason.
std::map<std::string, std::vector<std::string>> SkippedNodes(const v1::Model& model);

/// Whether a whole model's result puts the node on the CPU. A tool may rename a node, or name none,
/// and then its operator must tell.
bool IsOnCpu(const v1::Node& node, const v1::Model& model, const v1::Result& whole);

/// Whether a further node of the case has data so much larger that it needs a test of its own.
bool IsExtremeTwin(const v1::Case& one, double magnitude);

/// Equal for the same file on the same inputs, whichever release sharded it. Empty if unknown.
const std::string& DataOf(const v1::Model& model);

}  // namespace opgrid
