#include <algorithm>
#include <map>

#include "graph/changes/tidy.h"
#include "graph/core/loaded_model.h"
#include "graph/editing/merging/steps.h"
#include "graph/versions/opset.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

/// By domain: the operators that it uses, once each. Calls of local functions have no version.
std::multimap<std::string, onnx::NodeProto> UsedOperators(onnx::ModelProto& model) {
  std::map<std::pair<std::string, std::string>, onnx::NodeProto> used;
  ForEachModelNode(model, [&](const onnx::NodeProto& node) {
    onnx::NodeProto& bare = used[{std::string(DomainName(node.domain())), node.op_type()}];
    bare.set_domain(DomainName(node.domain()));
    bare.set_op_type(node.op_type());
  });
  for (const auto& function : model.functions()) used.erase({function.domain(), function.name()});
  std::multimap<std::string, onnx::NodeProto> by_domain;
  for (const auto& [key, node] : used) by_domain.emplace(key.first, node);
  return by_domain;
}

}  // namespace

Expected<> AlignVersions(std::span<MergePart> parts, Merged& merged) {
  // Exporters import domains that they never use, so a version in use outranks any other.
  std::map<std::string, std::pair<bool, int64_t>> wanted;
  for (MergePart& part : parts) {
    const auto used = UsedOperators(part.model);
    for (const auto& [domain, version] : ReadDialect(part.model).opsets) {
      wanted[domain] = std::max(wanted[domain], {domain.empty() || used.contains(domain), version});
    }
  }
  int64_t ir_version = 3;
  for (MergePart& part : parts) {
    auto opsets = ReadDialect(part.model).opsets;
    for (const auto& [domain, node] : UsedOperators(part.model)) {
      if (domain.empty() || !opsets.contains(domain)) continue;
      const int64_t to = wanted[domain].second;
      if (opsets[domain] == to || IsUnchanged(node, opsets[domain], to)) continue;
      return Invalid(
          "{} uses {} from version {} of '{}', which cannot be converted to the {} that "
          "another model needs",
          part.name, node.op_type(), opsets[domain], domain, to);
    }
    if (opsets.contains("") && opsets[""] != wanted[""].second) {
      const std::string step =
          std::format("{} from opset {} to {}", part.name, opsets[""], wanted[""].second);
      merged.notes.push_back("converted " + step);
      for (const std::string& note :
           TRY(WithContext("converting " + step, ConvertOpset(part.model, wanted[""].second)))) {
        merged.notes.back() += "; " + note;
      }
      Prune(*part.model.mutable_graph());
    }
    ir_version = std::max(ir_version, part.model.ir_version());
  }
  for (MergePart& part : parts) SetIrVersion(part.model, ir_version);
  merged.model.set_ir_version(ir_version);
  for (const auto& [domain, choice] : wanted) {
    onnx::OperatorSetIdProto& opset = *merged.model.add_opset_import();
    opset.set_domain(domain);
    opset.set_version(choice.second);
  }
  return {};
}

}  // namespace opgrid
