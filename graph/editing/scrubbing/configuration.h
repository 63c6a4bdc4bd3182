#pragma once

#include <onnx/onnx_pb.h>

#include <map>
#include <set>
#include <string>
#include <vector>

#include "shared/models/value.h"

namespace opgrid {

/// Tells the values that say what an operator does from those that it works on. Every value of the
/// graph and its subgraphs must have a name of its own.
class Configuration {
 public:
  explicit Configuration(onnx::GraphProto& graph);

  bool HoldsConstant(const std::string& name, const Value& value) const;
  bool HoldsInput(const std::string& name, const Value& value) const;

 private:
  struct Use {
    const onnx::NodeProto* node;
    int slot;
  };

  /// Those of the value itself, and if `further`, of what shape arithmetic makes of it.
  std::vector<Use> UsesOf(const std::string& name, bool further) const;

  std::multimap<std::string, Use> uses_;
  std::set<std::string> static_values_;
};

}  // namespace opgrid
