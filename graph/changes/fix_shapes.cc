#include "graph/changes/fix_shapes.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "graph/changes/types.h"
#include "graph/sharding/dimensions.h"
#include "shared/models/traversal.h"
#include "shared/sources/option_targets.h"
#include "shared/tensors/layout.h"

namespace opgrid {
namespace {

/// In every input.
void FixDimension(onnx::GraphProto& graph, const std::string& dimension, int64_t size) {
  for (onnx::ValueInfoProto& input : *graph.mutable_input()) {
    if (!input.type().tensor_type().has_shape()) continue;
    for (auto& own : *input.mutable_type()->mutable_tensor_type()->mutable_shape()->mutable_dim()) {
      if (own.has_dim_param() && own.dim_param() == dimension) own.set_dim_value(size);
    }
  }
}

}  // namespace

Expected<> ApplyShapeOption(onnx::ModelProto& model, const v1::InputOption& option) {
  onnx::GraphProto& graph = *model.mutable_graph();
  const v1::OptionTargets targets = FindOptionTargets(graph);
  TRY(CheckOptionNames({option}, targets));
  const Sizes shape(std::from_range, option.shape().sizes());
  if (std::ranges::contains(targets.inputs(), option.name())) {
    TRY(FixInputShape(graph, option.name(), shape));
  } else if (shape.size() == 1) {
    FixDimension(graph, option.name(), shape[0]);
  } else {
    return Invalid("that is a dimension, so give it one size");
  }
  RefreshTypes(model, /*complete=*/true);
  return {};
}

Expected<> FixInputShape(onnx::GraphProto& graph, const std::string& input, const Sizes& shape) {
  const auto info = std::ranges::find(*graph.mutable_input(), input, &onnx::ValueInfoProto::name);
  if (info == graph.mutable_input()->end() || InitializerNames(graph).contains(input)) {
    return NotFound("the model has no input '{}'", input);
  }
  const onnx::TypeProto::Tensor& declared = info->type().tensor_type();
  if (!info->type().has_tensor_type() ||
      (declared.has_shape() && declared.shape().dim_size() != std::ssize(shape))) {
    return Invalid("the input is {}, so its shape cannot be {}", DescribeTypeProto(info->type()),
                   FormatShape(shape));
  }
  if (!CountElements(shape)) return Invalid("no tensor has the shape {}", FormatShape(shape));

  std::map<std::string, std::set<int64_t>> named;
  if (declared.has_shape()) {
    const auto dimensions = ReadDimensions(input, declared, Readers(onnx::GraphProto()));
    for (const auto& [dimension, size] : std::views::zip(dimensions, shape)) {
      if (!dimension.key.empty()) named[dimension.key].insert(size);
    }
  }
  auto& sizes = *info->mutable_type()->mutable_tensor_type()->mutable_shape()->mutable_dim();
  while (sizes.size() < std::ssize(shape)) sizes.Add();
  for (const auto& [dimension, size] : std::views::zip(sizes, shape)) dimension.set_dim_value(size);
  for (const auto& [name, given] : named) {
    if (given.size() == 1) FixDimension(graph, name, *given.begin());
  }
  return {};
}

}  // namespace opgrid
