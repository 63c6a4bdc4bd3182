#pragma once

#include <onnx/onnx_pb.h>

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

namespace opgrid {

using NameVisitor = std::function<void(std::string&)>;

/// Visits each place where a value is named, in subgraphs too. No empty slots.
void ForEachValueName(onnx::GraphProto& graph, const NameVisitor& visit);

/// Renames all at once, in subgraphs too, so two names can be swapped.
void RenameValues(onnx::GraphProto& graph, const std::map<std::string, std::string>& new_names);

using DimensionVisitor = std::function<void(onnx::TensorShapeProto::Dimension&)>;

void ForEachDimension(onnx::TypeProto& type, const DimensionVisitor& visit);
/// Of every declared and recorded type, in subgraphs too.
void ForEachDimension(onnx::GraphProto& graph, const DimensionVisitor& visit);

/// Hands out names that no value or node of a graph or its subgraphs has.
class Names {
 public:
  /// The graph is left as it was.
  explicit Names(onnx::GraphProto& graph);

  /// `wanted` itself if it is free, and otherwise "wanted_2", "wanted_3" and so on.
  std::string Fresh(std::string_view wanted);

 private:
  std::unordered_set<std::string> taken_;
  std::unordered_map<std::string, int> last_number_;
};

}  // namespace opgrid
