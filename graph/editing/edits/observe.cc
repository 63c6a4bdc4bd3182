#include "graph/editing/edits/observe.h"

#include "graph/changes/names.h"
#include "graph/changes/tidy.h"
#include "graph/sharding/walker.h"
#include "graph/verifying/equivalence.h"
#include "shared/models/value_proto.h"

namespace opgrid {

std::optional<onnx::TypeProto> ObserveType(const EditedModel& work, const std::string& value) {
  onnx::ModelProto probe = work.model;
  probe.mutable_graph()->clear_output();
  probe.mutable_graph()->add_output()->set_name(value);
  Prune(*probe.mutable_graph());
  const Expected<LoadedModel> model = LoadModel(std::move(probe), work.data_files);
  if (!model) return std::nullopt;
  Reference reference;
  const auto samples = Inputs::Of(model->proto.graph()).and_then([&](const Inputs& inputs) {
    return MakeSamples(*model, inputs, 1, reference);
  });
  if (!samples) return std::nullopt;
  const Datum datum = Walker(*model, reference).Rehearse(samples->front()).outputs.front();
  if (datum.missing) return std::nullopt;
  onnx::TypeProto type = TypeOf(datum.value());
  ForEachDimension(type, [](onnx::TensorShapeProto::Dimension& size) { size.Clear(); });
  return type;
}

}  // namespace opgrid
