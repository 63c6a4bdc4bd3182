#include "shared/models/input_shapes.h"

#include <algorithm>

#include "shared/base/files.h"
#include "shared/models/model_file.h"

namespace opgrid {

Expected<> DeclareInputShapes(const v1::Trial& trial, const std::filesystem::path& model) {
  onnx::ModelProto proto = TRY(ReadModel(model));
  bool has_changed = false;
  for (onnx::ValueInfoProto& input : *proto.mutable_graph()->mutable_input()) {
    const auto fed = std::ranges::find(trial.inputs(), input.name(), &v1::NamedValue::name);
    if (fed == trial.inputs().end() || !input.type().has_tensor_type()) continue;
    const auto& sizes = fed->value().tensor().shape();
    onnx::TensorShapeProto& shape = *input.mutable_type()->mutable_tensor_type()->mutable_shape();
    if (std::ranges::equal(shape.dim(), sizes, {}, &onnx::TensorShapeProto::Dimension::dim_value)) {
      continue;
    }
    shape.clear_dim();
    for (const int64_t size : sizes) shape.add_dim()->set_dim_value(size);
    has_changed = true;
  }
  return has_changed ? ReplaceFile(model, proto.SerializeAsString()) : Expected<>();
}

}  // namespace opgrid
