#include "graph/changes/skeleton.h"

#include <onnx/shape_inference/implementation.h>

#include <algorithm>
#include <format>

#include "graph/changes/names.h"
#include "graph/changes/sites.h"
#include "graph/changes/tidy.h"
#include "graph/core/loaded_model.h"
#include "graph/core/validity.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

/// No constant that decides a shape is larger.
constexpr size_t kLargestSetting = 8192;

void ForgetInferable(onnx::GraphProto& graph, bool is_main) {
  std::unordered_set<std::string_view> inferable = InitializerNames(graph);
  for (const auto& input : graph.input()) inferable.insert(input.name());
  for (const onnx::NodeProto& node : graph.node()) {
    if (onnx::OpSchemaRegistry::Schema(node.op_type(), node.domain()) == nullptr) continue;
    inferable.insert(node.output().begin(), node.output().end());
  }
  const auto is_inferable = [&](const auto& info) { return inferable.contains(info.name()); };
  google::protobuf::erase_if(*graph.mutable_value_info(), is_inferable);
  for (onnx::ValueInfoProto& output : *graph.mutable_output()) {
    const auto input = std::ranges::find(graph.input(), output.name(), &onnx::ValueInfoProto::name);
    if (is_main && input != graph.input().end()) {
      output = *input;
    } else if (is_main && is_inferable(output)) {
      output.clear_type();
    } else if (is_inferable(output) && output.type().has_tensor_type()) {
      // Inference gives up on a whole Loop if one output of its body has no type.
      output.mutable_type()->mutable_tensor_type()->clear_shape();
    }
  }
}

}  // namespace

onnx::TypeProto TensorType(int32_t element, const google::protobuf::RepeatedField<int64_t>& sizes) {
  onnx::TypeProto type;
  type.mutable_tensor_type()->set_elem_type(element);
  onnx::TensorShapeProto& shape = *type.mutable_tensor_type()->mutable_shape();
  for (const int64_t size : sizes) shape.add_dim()->set_dim_value(size);
  return type;
}

onnx::ModelProto WithoutWeights(const onnx::ModelProto& model) {
  onnx::ModelProto skeleton;
  // Before IR 4, inference ignores an initializer that is not an input.
  skeleton.set_ir_version(std::max<int64_t>(model.ir_version(), 4));
  for (const auto& [domain, version] : ReadDialect(model).opsets) {
    onnx::OperatorSetIdProto& opset = *skeleton.add_opset_import();
    opset.set_domain(domain);
    opset.set_version(version);
  }
  *skeleton.mutable_functions() = model.functions();
  const onnx::GraphProto& whole = model.graph();
  onnx::GraphProto& graph = *skeleton.mutable_graph();
  *graph.mutable_node() = whole.node();
  *graph.mutable_output() = whole.output();
  *graph.mutable_value_info() = whole.value_info();
  for (const onnx::ValueInfoProto* input : FedInputs(whole)) *graph.add_input() = *input;
  const auto declare = [&](const onnx::TensorProto& tensor, const auto& sizes) {
    onnx::ValueInfoProto& input = *graph.add_input();
    input.set_name(tensor.name());
    *input.mutable_type() = TensorType(tensor.data_type(), sizes);
  };
  for (const auto& sparse : whole.sparse_initializer()) declare(sparse.values(), sparse.dims());
  for (const onnx::TensorProto& tensor : whole.initializer()) {
    if (tensor.external_data().empty() && tensor.ByteSizeLong() <= kLargestSetting) {
      *graph.add_initializer() = tensor;
    } else {
      declare(tensor, tensor.dims());
    }
  }
  // Inference would compute with a size of -1.
  ForEachDimension(graph, [](onnx::TensorShapeProto::Dimension& size) {
    if (size.dim_value() < 0) size.clear_dim_value();
  });
  return skeleton;
}

onnx::ModelProto Skeleton(const onnx::ModelProto& model) {
  onnx::ModelProto skeleton = WithoutWeights(model);
  onnx::GraphProto& graph = *skeleton.mutable_graph();
  const Dialect dialect = ReadDialect(model);
  for (const NodeSite& site : AllSites(graph)) {
    onnx::NodeProto& node = *site.node;
    node.set_name(site.Label());
    if (node.domain() == "ai.onnx" || !dialect.opsets.contains(node.domain())) node.clear_domain();
    const bool is_known = onnx::OpSchemaRegistry::Schema(node.op_type(), node.domain()) != nullptr;
    if (is_known && !FindNodeDefect(node, dialect).empty()) node.set_op_type("Unknown");
  }
  SortNodes(graph);
  ForEachGraph(graph, [&](onnx::GraphProto& each) { ForgetInferable(each, &each == &graph); });
  return skeleton;
}

bool MayPropagateData(onnx::ModelProto skeleton) {
  constexpr int64_t kLongestVector = 1 << 20;
  try {
    onnx::shape_inference::InferShapes(skeleton);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): what it found so far holds.
  }
  const auto is_long = [](const onnx::ValueInfoProto& info) {
    const auto& sizes = info.type().tensor_type().shape().dim();
    return sizes.size() == 1 && sizes[0].dim_value() > kLongestVector;
  };
  bool has_long = false;
  ForEachGraph(*skeleton.mutable_graph(), [&](const onnx::GraphProto& graph) {
    for (const auto* infos : {&graph.input(), &graph.value_info(), &graph.output()}) {
      has_long = has_long || std::ranges::any_of(*infos, is_long);
    }
  });
  return !has_long;
}

void InferLeniently(onnx::ModelProto& model) try {
  onnx::shape_inference::InferShapes(
      model, onnx::OpSchemaRegistry::Instance(),
      onnx::ShapeInferenceOptions(false, 0, MayPropagateData(model)));
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): what it found so far holds.
}

std::string FindNodeDefect(const onnx::NodeProto& node, const Dialect& dialect) try {
  const std::string domain(DomainName(node.domain()));
  const auto opset = dialect.opsets.find(domain);
  if (opset == dialect.opsets.end()) {
    return std::format("the model does not import its domain '{}'", domain);
  }
  const onnx::OpSchema* schema =
      onnx::OpSchemaRegistry::Schema(node.op_type(), static_cast<int>(opset->second), domain);
  if (schema == nullptr && !domain.empty() && domain != "ai.onnx.ml") return {};
  if (schema == nullptr || schema->Deprecated()) {
    return std::format("opset {} has no {}", opset->second, node.op_type());
  }
  schema->Verify(node);
  return {};
} catch (const std::exception& error) {
  std::string_view message = error.what();
  const std::string named = std::format("Node({}) ", node.name());
  if (message.starts_with(named)) message.remove_prefix(named.size());
  return TidyMessage(message);
}

}  // namespace opgrid
