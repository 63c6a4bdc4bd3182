#pragma once

#include <onnx/onnx_pb.h>

#include <string>
#include <vector>

namespace opgrid {

/// A node where it stands. Adding and sorting nodes leaves the pointers valid.
struct NodeSite {
  onnx::NodeProto* node;
  /// From the main graph to the node's own.
  std::vector<onnx::GraphProto*> scopes;
  /// As in v1::Node: "2/body/0".
  std::string path;

  onnx::GraphProto& graph() const { return *scopes.back(); }
  /// Its name. For a node without one, its operator and path: "Div#2/body/0".
  std::string Label() const;
};

/// In the file's order, each node before those inside it. Not the nodes of functions.
std::vector<NodeSite> AllSites(onnx::GraphProto& graph);

}  // namespace opgrid
