#pragma once

#include <onnx/onnx_pb.h>

#include <string>
#include <vector>

#include "graph/changes/sites.h"
#include "shared/base/error.h"

// Finds what a user names. Finding nothing is an error that offers near names.
namespace opgrid {

/// "op:TYPE" is every node of an operator. Anything else is a regular expression that is searched
/// for in each label, and in the outputs of nodes without a name.
Expected<std::vector<NodeSite>> MatchNodes(onnx::ModelProto& model, const std::string& pattern);

/// The nodes with exactly this label or "#PATH", and if there are none, those that it matches.
Expected<std::vector<NodeSite>> SelectNodes(onnx::ModelProto& model, const std::string& pattern);

/// "'a', 'b' and 12 more".
std::string ListNodes(const std::vector<NodeSite>& sites);

/// The graph that defines the value: the main graph, or else the only subgraph that does.
Expected<onnx::GraphProto*> FindValue(onnx::GraphProto& graph, const std::string& value);

/// Values of the main graph, between commas. A name that has a comma is given alone.
Expected<std::vector<std::string>> SelectValues(onnx::GraphProto& graph, const std::string& list);

}  // namespace opgrid
