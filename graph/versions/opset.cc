#include "graph/versions/opset.h"

#include <onnx/defs/schema.h>

#include <algorithm>
#include <map>

#include "graph/changes/constants.h"
#include "graph/changes/glue.h"
#include "graph/changes/names.h"
#include "graph/changes/sites.h"
#include "graph/changes/skeleton.h"
#include "graph/changes/tidy.h"
#include "graph/changes/types.h"
#include "graph/changes/wiring.h"
#include "graph/core/attributes.h"
#include "graph/core/validity.h"
#include "graph/versions/change_opset.h"
#include "shared/base/text.h"
#include "shared/models/traversal.h"
#include "shared/models/value_proto.h"

namespace opgrid {
namespace {

using Imports = google::protobuf::RepeatedPtrField<onnx::OperatorSetIdProto>;

void SetDefaultOpset(Imports& imports, int64_t version) {
  for (onnx::OperatorSetIdProto& opset : imports) {
    if (DomainName(opset.domain()).empty()) opset.set_version(version);
  }
}

bool FunctionsAreUnchanged(const onnx::ModelProto& model, int64_t from, int64_t to) {
  bool unchanged = true;
  for (const onnx::FunctionProto& function : model.functions()) {
    for (const onnx::NodeProto& outer : function.node()) {
      ForEachNode(outer, [&](const onnx::NodeProto& node) {
        unchanged = unchanged && (StandardOp(node).empty() || IsUnchanged(node, from, to));
      });
    }
  }
  return unchanged;
}

/// The converters need distinct names, and drop a node's metadata. Returns what to restore, by the
/// name that each node has now.
std::map<std::string, onnx::NodeProto> NameEveryNode(Draft& draft) {
  onnx::GraphProto& graph = *draft.model.mutable_graph();
  Names names(graph);
  std::map<std::string, onnx::NodeProto> labels;
  for (const NodeSite& site : AllSites(graph)) {
    onnx::NodeProto& node = *site.node;
    onnx::NodeProto label;
    if (node.has_name()) label.set_name(node.name());
    if (node.name().empty() || labels.contains(node.name())) {
      node.set_name(names.Fresh(node.op_type()));
    }
    *label.mutable_metadata_props() = node.metadata_props();
    labels[node.name()] = std::move(label);
  }
  // Glue is numbered on from the trial's count, which must pass that of an earlier conversion.
  while (labels.contains(std::format("glue_{}", draft.trial.glue_size()))) draft.trial.add_glue();
  return labels;
}

/// Before opset 7 a second operand could start at any axis, and ONNX's converter misplaces it.
void AlignLegacyOperands(onnx::ModelProto& model) {
  const Types types(model);
  Names names(*model.mutable_graph());
  for (const NodeSite& site : AllSites(*model.mutable_graph())) {
    onnx::NodeProto& node = *site.node;
    if (StandardOp(node).empty() || IntAttribute(node, "broadcast") == 0 ||
        FindAttribute(node, "axis") == nullptr || node.input_size() != 2) {
      continue;
    }
    const auto rank_of = [&](int slot) {
      const onnx::TypeProto* type = types.Find(site, node.input(slot));
      const bool known = type != nullptr && type->tensor_type().has_shape();
      return known ? type->tensor_type().shape().dim_size() : -1;
    };
    if (rank_of(0) < 0 || rank_of(1) < 0) continue;
    Sizes trailing;
    for (int64_t axis = rank_of(1); IntAttribute(node, "axis") + axis < rank_of(0); ++axis) {
      trailing.push_back(axis);
    }
    RemoveAttribute(node, "axis");
    if (trailing.empty()) continue;
    const std::string aligned = names.Fresh(node.input(1) + "_aligned");
    SetInts(AddNode(site.graph(), "Unsqueeze", "", {node.input(1)}, {aligned}), "axes", trailing);
    node.set_input(1, aligned);
  }
}

/// Before opset 13 a Hardmax takes all axes from its own on, and ONNX's converter forgets that.
void FlattenLegacyHardmaxes(onnx::ModelProto& model) {
  const Types types(model);
  Names names(*model.mutable_graph());
  for (const NodeSite& site : AllSites(*model.mutable_graph())) {
    onnx::NodeProto& node = *site.node;
    if (StandardOp(node) != "Hardmax" || node.input_size() != 1 || node.output_size() != 1)
      continue;
    const int64_t axis = IntAttribute(node, "axis", 1);
    const onnx::TypeProto* type = types.Find(site, node.input(0));
    const int rank = type == nullptr ? 0 : type->tensor_type().shape().dim_size();
    if (axis == -1 || axis == rank - 1) continue;
    const std::string shape = names.Fresh(node.output(0) + "_shape");
    const std::string rows = names.Fresh(node.output(0) + "_rows");
    const std::string chosen = names.Fresh(node.output(0) + "_chosen");
    AddNode(site.graph(), "Shape", "", {node.input(0)}, {shape});
    SetInt(AddNode(site.graph(), "Flatten", "", {node.input(0)}, {rows}), "axis", axis);
    AddNode(site.graph(), "Reshape", "", {chosen, shape}, {node.output(0)});
    node.set_input(0, rows);
    node.set_output(0, chosen);
    SetInt(node, "axis", 1);
  }
}

/// Before opset 12 a Constant takes only a tensor.
void WriteConstantsAsTensors(onnx::ModelProto& model) {
  ForEachModelNode(model, [](onnx::NodeProto& node) {
    if (StandardOp(node) != "Constant" || node.attribute_size() != 1) return;
    onnx::AttributeProto& attribute = *node.mutable_attribute(0);
    const std::optional<Value> listed = ListedValue(attribute);
    if (!listed || attribute.has_ref_attr_name()) return;
    attribute.Clear();
    attribute.set_name("value");
    attribute.set_type(onnx::AttributeProto::TENSOR);
    *attribute.mutable_t() = ToProto(*listed, "");
  });
}

/// Opset 11 gave Resize a choice of coordinates, and ONNX's converter leaves it at another.
void KeepLegacyResizing(onnx::ModelProto& model) {
  ForEachModelNode(model, [](onnx::NodeProto& node) {
    if (StandardOp(node) != "Resize") return;
    for (const auto& [name, value] :
         {std::pair{"coordinate_transformation_mode", "asymmetric"}, {"nearest_mode", "floor"}}) {
      SetAttribute(node, name, std::string(value));
    }
  });
}

Expected<> ConvertNodes(onnx::ModelProto& model, int64_t from, int64_t to) {
  if (from < 7 && to >= 7) AlignLegacyOperands(model);
  if (from < 13 && to >= 13) FlattenLegacyHardmaxes(model);
  // The steps down also find the constants that they need only in that form.
  if (to < from) WriteConstantsAsTensors(model);
  SortNodes(*model.mutable_graph());
  RefreshTypes(model, /*complete=*/false);
  Draft draft{WithoutWeights(model)};
  const std::map<std::string, onnx::NodeProto> labels = NameEveryNode(draft);
  // Many of the steps up need the ranks.
  if (to > from) InferLeniently(draft.model);
  TRY(ChangeOpset(draft, from, to));
  if (from < 11 && to >= 11) KeepLegacyResizing(draft.model);

  onnx::GraphProto& converted = *draft.model.mutable_graph();
  for (const NodeSite& site : AllSites(converted)) {
    const auto label = labels.find(site.node->name());
    if (label == labels.end()) continue;
    site.node->clear_name();
    site.node->clear_metadata_props();
    site.node->MergeFrom(label->second);
  }
  onnx::GraphProto& graph = *model.mutable_graph();
  const auto known = InitializerNames(graph);
  for (const onnx::TensorProto& tensor : converted.initializer()) {
    if (known.contains(tensor.name())) continue;
    AddConstant(model, graph, TRY(FromProto(tensor)), tensor.name());
  }
  graph.mutable_node()->Swap(converted.mutable_node());
  return {};
}

}  // namespace

bool IsUnchanged(const onnx::NodeProto& node, int64_t from, int64_t to) {
  return LastChanged(node, from) != 0 && LastChanged(node, from) == LastChanged(node, to);
}

void SetIrVersion(onnx::ModelProto& model, int64_t version) {
  if (model.ir_version() <= 3 && version > 3) {
    // They would become inputs with a default, which no compiler may treat as constant.
    ForEachGraph(*model.mutable_graph(), [](onnx::GraphProto& graph) {
      const auto weights = InitializerNames(graph);
      google::protobuf::erase_if(*graph.mutable_input(),
                                 [&](const auto& input) { return weights.contains(input.name()); });
    });
  }
  model.set_ir_version(version);
}

Expected<std::vector<std::string>> ConvertOpset(onnx::ModelProto& model, int64_t to) {
  const int newest = onnx::OpSchemaRegistry::DomainToVersionRange::Instance().Map().at("").second;
  if (to < 1 || to > newest) return Invalid("opsets go from 1 to {}", newest);
  const int64_t from = ReadDialect(model).opsets[""];
  if (from == 0) return Invalid("the model does not import ONNX's own operators");
  if (from > newest) return Invalid("the model's opset {} is newer than opgrid knows", from);
  std::vector<std::string> notes;
  if (from == to) return notes;

  if (!FunctionsAreUnchanged(model, from, to)) {
    notes.push_back("inlined " + Count(model.functions_size(), "local function"));
    TRY(InlineFunctions(model));
  }
  if (const std::string missing = FindMissingOperator(model.graph(), from, to); !missing.empty()) {
    return Invalid("{}", missing.substr(0, missing.find(',')));
  }
  const Fragment blank{.dialect = {{{"", to}}}};
  const int64_t needed = ToModel(blank, &Operand::constant).ir_version();
  // Opset 9 came with IR 4.
  if (to > from && to >= 9 && needed > model.ir_version()) {
    notes.push_back(std::format("raised the IR version from {} to {}", model.ir_version(), needed));
    SetIrVersion(model, needed);
  }
  TRY(ConvertNodes(model, from, to));
  if (model.opset_import().empty()) model.add_opset_import()->set_domain("");
  SetDefaultOpset(*model.mutable_opset_import(), to);
  for (onnx::FunctionProto& function : *model.mutable_functions()) {
    SetDefaultOpset(*function.mutable_opset_import(), to);
  }
  return notes;
}

}  // namespace opgrid
