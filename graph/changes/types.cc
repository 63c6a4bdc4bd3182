#include "graph/changes/types.h"

#include <algorithm>
#include <ranges>

#include "graph/changes/names.h"
#include "graph/core/order.h"
#include "shared/base/text.h"
#include "shared/models/traversal.h"
#include "shared/tensors/element_type.h"

namespace opgrid {
namespace {

bool IsFixed(const onnx::TensorShapeProto::Dimension& size) {
  return size.has_dim_value() && size.dim_value() >= 0;
}

bool IsKnown(const onnx::TypeProto& type) {
  return type.has_tensor_type() ? type.tensor_type().elem_type() != 0
                                : type.value_case() != onnx::TypeProto::VALUE_NOT_SET;
}

using TypesByName = std::unordered_map<std::string, onnx::TypeProto>;

void CollectTypes(const onnx::GraphProto& graph, const onnx::GraphProto& inferred,
                  std::map<const onnx::GraphProto*, TypesByName>& all) {
  TypesByName& types = all[&graph];
  for (const auto& tensor : graph.initializer()) {
    types.emplace(tensor.name(), TensorType(tensor.data_type(), tensor.dims()));
  }
  for (const auto& sparse : graph.sparse_initializer()) {
    types.emplace(sparse.values().name(), TensorType(sparse.values().data_type(), sparse.dims()));
  }
  for (const onnx::GraphProto* source : {&inferred, &graph}) {
    for (const auto* infos : {&source->input(), &source->output(), &source->value_info()}) {
      for (const onnx::ValueInfoProto& info : *infos) {
        if (!IsKnown(info.type())) continue;
        const auto [entry, is_new] = types.emplace(info.name(), info.type());
        if (!is_new || source == &graph) continue;
        // Inference makes up a name for each size that it does not know.
        ForEachDimension(entry->second, [](onnx::TensorShapeProto::Dimension& size) {
          if (size.dim_param().starts_with("unk__")) size.clear_dim_param();
        });
      }
    }
  }
  for (const auto& [index, twin] : std::views::zip(RunOrder(graph), inferred.node())) {
    for (const auto& [own, copy] : std::views::zip(Subgraphs(graph.node(index)), Subgraphs(twin))) {
      CollectTypes(*own.graph, *copy.graph, all);
    }
  }
}

}  // namespace

Types::Types(const onnx::ModelProto& model) {
  onnx::ModelProto skeleton = Skeleton(model);
  InferLeniently(skeleton);
  CollectTypes(model.graph(), skeleton.graph(), types_);
}

const onnx::TypeProto* Types::Find(const onnx::GraphProto& graph, const std::string& value) const {
  const auto types = types_.find(&graph);
  if (types == types_.end()) return nullptr;
  const auto found = types->second.find(value);
  return found == types->second.end() ? nullptr : &found->second;
}

const onnx::TypeProto* Types::Find(const NodeSite& site, const std::string& value) const {
  for (const onnx::GraphProto* graph : site.scopes | std::views::reverse) {
    if (const onnx::TypeProto* type = Find(*graph, value)) return type;
  }
  return nullptr;
}

bool Contradict(const onnx::TypeProto& one, const onnx::TypeProto& other) {
  if (!IsKnown(one) || !IsKnown(other)) return false;
  if (one.value_case() != other.value_case()) return true;
  if (one.has_sequence_type()) {
    return Contradict(one.sequence_type().elem_type(), other.sequence_type().elem_type());
  }
  const onnx::TypeProto::Tensor& left = one.tensor_type();
  const onnx::TypeProto::Tensor& right = other.tensor_type();
  if (left.elem_type() != right.elem_type()) return true;
  return left.has_shape() && right.has_shape() &&
         !std::ranges::equal(left.shape().dim(), right.shape().dim(), [](auto& a, auto& b) {
           return !IsFixed(a) || !IsFixed(b) || a.dim_value() == b.dim_value();
         });
}

void Adopt(onnx::TypeProto& recorded, const onnx::TypeProto& inferred) {
  const onnx::TypeProto::Tensor& tensor = inferred.tensor_type();
  if (!recorded.has_tensor_type() || !inferred.has_tensor_type()) {
    if (Contradict(recorded, inferred) || !IsKnown(recorded)) recorded = inferred;
    return;
  }
  recorded.mutable_tensor_type()->set_elem_type(tensor.elem_type());
  if (!tensor.has_shape()) return;
  onnx::TensorShapeProto& shape = *recorded.mutable_tensor_type()->mutable_shape();
  if (shape.dim_size() != tensor.shape().dim_size()) shape = tensor.shape();
  for (const auto& [own, known] : std::views::zip(*shape.mutable_dim(), tensor.shape().dim())) {
    if (IsFixed(known)) own.set_dim_value(known.dim_value());
  }
}

void ForgetRecordedSizes(onnx::ModelProto& model) {
  onnx::GraphProto& graph = *model.mutable_graph();
  for (auto* infos : {graph.mutable_output(), graph.mutable_value_info()}) {
    for (onnx::ValueInfoProto& info : *infos) {
      ForEachDimension(*info.mutable_type(), [](auto& size) { size.clear_dim_value(); });
    }
  }
  RefreshTypes(model, /*complete=*/true);
}

size_t RefreshTypes(onnx::ModelProto& model, bool complete) {
  const Types types(model);
  size_t wrong = 0;
  ForEachGraph(*model.mutable_graph(), [&](onnx::GraphProto& graph) {
    for (auto* infos : {graph.mutable_output(), graph.mutable_value_info()}) {
      for (onnx::ValueInfoProto& info : *infos) {
        const onnx::TypeProto* inferred = types.Find(graph, info.name());
        if (inferred == nullptr) continue;
        const bool is_wrong = Contradict(info.type(), *inferred);
        if (is_wrong) ++wrong;
        // What holds for a loop's first trip need not hold for the others.
        if (is_wrong || (complete && &graph == &model.graph()))
          Adopt(*info.mutable_type(), *inferred);
      }
    }
  });
  return wrong;
}

std::string DescribeTypeProto(const onnx::TypeProto& type) {
  if (type.has_sequence_type()) {
    return "sequence of " + DescribeTypeProto(type.sequence_type().elem_type());
  }
  if (type.has_optional_type()) {
    return "optional " + DescribeTypeProto(type.optional_type().elem_type());
  }
  if (type.has_map_type()) {
    return std::format("map from {} to {}", ElementTypeName(type.map_type().key_type()),
                       DescribeTypeProto(type.map_type().value_type()));
  }
  if (type.has_sparse_tensor_type()) {
    return std::format("sparse {}", ElementTypeName(type.sparse_tensor_type().elem_type()));
  }
  if (!type.has_tensor_type() || !IsKnown(type)) return "unknown";
  std::string element(ElementTypeName(type.tensor_type().elem_type()));
  if (!type.tensor_type().has_shape()) return element;
  const auto describe = [](const auto& size) {
    if (IsFixed(size)) return std::to_string(size.dim_value());
    return size.dim_param().empty() ? "?" : size.dim_param();
  };
  return std::format("{} [{}]", element,
                     Join(type.tensor_type().shape().dim() | std::views::transform(describe)));
}

}  // namespace opgrid
