#pragma once

#include <onnx/onnx_pb.h>

#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "shared/models/value.h"

namespace opgrid {

/// What a case takes over from its model besides the nodes.
struct Dialect {
  /// By domain, with "" for the default.
  std::map<std::string, int64_t, std::less<>> opsets;
  std::string producer;

  /// 0 for a domain that is not imported.
  int64_t Opset(std::string_view domain = "") const;
};

/// A value that comes into a fragment.
struct Operand {
  Value value;
  /// Only a plain tensor can be.
  bool constant = false;
  /// Set if the model stores the constant sparsely.
  const onnx::SparseTensorProto* sparse = nullptr;
  std::string name;
  bool configures = false;
};

/// Nodes cut out of a model with the values that they read, under canonical names.
struct Fragment {
  std::vector<onnx::NodeProto> nodes;
  /// In order of first use.
  std::vector<Operand> operands;
  std::vector<std::string> outputs;
  /// The default domain, and those that the nodes use.
  Dialect dialect;
  /// The values inside subgraphs that configure an operator.
  std::unordered_set<std::string> inner_settings;

  /// 0 if the domain is not imported.
  int64_t Opset(std::string_view domain = "") const { return dialect.Opset(domain); }
  /// Null for an empty or missing slot, and for a value that the fragment itself computes.
  const Operand* Input(const onnx::NodeProto& node, int slot) const;
};

/// Null for a name that nothing defines.
using OperandFinder = std::function<const Operand*(std::string_view)>;

/// `nodes` are in run order. Only the outputs named in `exposed` become the fragment's.
Fragment CutFragment(std::span<const onnx::NodeProto* const> nodes,
                     std::span<const std::string_view> exposed, const OperandFinder& find,
                     const Dialect& dialect);

/// The operands that `embed` picks become initializers, and the others inputs. Outputs get no type.
onnx::ModelProto ToModel(const Fragment& fragment,
                         const std::function<bool(const Operand&)>& embed);

}  // namespace opgrid
