#include <algorithm>
#include <map>
#include <set>

#include "graph/editing/merging/steps.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

/// A domain and a name.
using Callee = std::pair<std::string, std::string>;

/// What each name means to a part: its overloads' bytes, or nothing for an operator.
std::map<Callee, std::string> Meanings(onnx::ModelProto& model) {
  std::map<Callee, std::string> meanings;
  ForEachModelNode(model, [&](const auto& node) { meanings[{node.domain(), node.op_type()}]; });
  for (const onnx::FunctionProto& function : model.functions()) {
    meanings[{function.domain(), function.name()}] += function.SerializeAsString();
  }
  return meanings;
}

}  // namespace

void PoolFunctions(std::span<MergePart> parts, Merged& merged) {
  std::map<Callee, std::set<std::string>> meanings;
  for (MergePart& part : parts) {
    for (const auto& [callee, meaning] : Meanings(part.model)) meanings[callee].insert(meaning);
  }
  // Two functions with the same text still differ if one that they call does.
  const bool clash =
      std::ranges::any_of(meanings, [](auto& each) { return each.second.size() > 1; });
  if (clash) merged.notes.emplace_back("numbered the local functions, since their names clash");

  std::set<std::string> pooled;
  for (size_t index = 0; index < parts.size(); ++index) {
    onnx::ModelProto& model = parts[index].model;
    std::map<Callee, std::string> renamed;
    for (onnx::FunctionProto& function : *model.mutable_functions()) {
      if (!clash) break;
      std::string name = std::format("{}_{}", function.name(), index + 1);
      while (meanings.contains({function.domain(), name})) name += '_';
      renamed[{function.domain(), function.name()}] = name;
      function.set_name(name);
    }
    ForEachModelNode(model, [&](onnx::NodeProto& node) {
      const auto callee = renamed.find({node.domain(), node.op_type()});
      if (callee != renamed.end()) node.set_op_type(callee->second);
    });
    for (const onnx::FunctionProto& function : model.functions()) {
      if (pooled.insert(function.SerializeAsString()).second)
        *merged.model.add_functions() = function;
    }
  }
}

}  // namespace opgrid
