#pragma once

#include <onnx/onnx_pb.h>

#include <map>
#include <string>
#include <unordered_map>

#include "graph/changes/sites.h"
#include "graph/changes/skeleton.h"

namespace opgrid {

/// The type of each value of a model, as far as ONNX's inference gets from the inputs. What the
/// file records may be stale, so it counts only where inference knows nothing.
class Types {
 public:
  /// The nodes may be in any order. The model must outlive this.
  explicit Types(const onnx::ModelProto& model);

  /// Of a value of the graph itself. Null if even its element type is unknown.
  const onnx::TypeProto* Find(const onnx::GraphProto& graph, const std::string& value) const;
  /// Of a value that the node can see.
  const onnx::TypeProto* Find(const NodeSite& site, const std::string& value) const;

 private:
  std::map<const onnx::GraphProto*, std::unordered_map<std::string, onnx::TypeProto>> types_;
};

/// Whether the two differ in kind, element type, rank or a size that both fix.
bool Contradict(const onnx::TypeProto& one, const onnx::TypeProto& other);

/// Takes over what `inferred` knows, and keeps the sizes that it leaves open.
void Adopt(onnx::TypeProto& recorded, const onnx::TypeProto& inferred);

/// Keeps only the recorded sizes that inference confirms, for when others are known to be stale.
void ForgetRecordedSizes(onnx::ModelProto& model);

/// Corrects the recorded types of outputs and inner values where inference contradicts them, and
/// fills in the sizes that it knows if `complete`. Returns how many were wrong.
size_t RefreshTypes(onnx::ModelProto& model, bool complete);

/// "float32 [batch, 3, ?, 224]", "sequence of int64 [2]".
std::string DescribeTypeProto(const onnx::TypeProto& type);

}  // namespace opgrid
