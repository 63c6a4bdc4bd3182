#include "graph/core/loaded_model.h"

#include <algorithm>

#include "graph/core/order.h"
#include "graph/core/validity.h"
#include "shared/base/text.h"
#include "shared/models/limits.h"
#include "shared/models/model_file.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

using Nodes = google::protobuf::RepeatedPtrField<onnx::NodeProto>;

/// Attributes and subgraphs are copied into cases whole, so their data must be at hand.
Expected<> LoadInnerData(LoadedModel& model) {
  const std::vector<onnx::TensorProto*> tensors = AllTensors(model.proto);
  for (int index = 0; index < std::ssize(tensors); ++index) {
    onnx::TensorProto& tensor = *tensors[index];
    const std::optional<ExternalPart> part = TRY(FindExternalPart(tensor));
    if (!part) continue;
    TRY(LocatePart(*part, model.data_files));
    if (index >= model.proto.graph().initializer_size()) TRY(Internalise(tensor, model.data_files));
  }
  return {};
}

/// Counts what inlining would give without doing it, since calls can multiply without bound.
class NodeCounter {
 public:
  explicit NodeCounter(const onnx::ModelProto& model) {
    for (const auto& function : model.functions()) {
      functions_[{function.domain(), function.name(), function.overload()}].nodes =
          &function.node();
    }
  }

  Expected<size_t> Count(const Nodes& nodes, int depth = 0) {
    // Also ends a function that calls itself.
    if (depth > 10 * limits::kNesting) {
      return Invalid("its local functions call themselves, or nest past the limit of {} levels",
                     10 * limits::kNesting);
    }
    size_t count = 0;
    for (const auto& node : nodes) {
      const auto callee = functions_.find({node.domain(), node.op_type(), node.overload()});
      if (callee != functions_.end() && callee->second.count == 0) {
        callee->second.count = std::max<size_t>(1, TRY(Count(*callee->second.nodes, depth + 1)));
      }
      count += callee == functions_.end() ? 1 : callee->second.count;
      for (const Subgraph& inner : Subgraphs(node)) {
        count += TRY(Count(inner.graph->node(), depth + 1));
      }
      if (count > limits::kNodes)
        return Invalid("it is past the limit of {} nodes", limits::kNodes);
    }
    return count;
  }

 private:
  struct Function {
    const Nodes* nodes = nullptr;
    size_t count = 0;
  };

  std::map<std::tuple<std::string_view, std::string_view, std::string_view>, Function> functions_;
};

bool IsSorted(const onnx::GraphProto& graph) {
  return std::ranges::is_sorted(RunOrder(graph)) &&
         std::ranges::all_of(graph.node(), [](const onnx::NodeProto& node) {
           return std::ranges::all_of(Subgraphs(node),
                                      [](const Subgraph& inner) { return IsSorted(*inner.graph); });
         });
}

}  // namespace

Expected<> CheckNodeCount(const onnx::ModelProto& model) {
  TRY(NodeCounter(model).Count(model.graph().node()));
  return {};
}

Dialect ReadDialect(const onnx::ModelProto& model) {
  Dialect dialect{.producer = model.producer_name()};
  for (const auto& opset : model.opset_import()) {
    int64_t& version = dialect.opsets[std::string(DomainName(opset.domain()))];
    version = std::max(version, opset.version());
  }
  // Files from before IR 3 name no opset.
  if (dialect.opsets.empty()) dialect.opsets[""] = 1;
  return dialect;
}

Expected<Value> LoadedModel::Read(const onnx::TensorProto& tensor) const {
  return ReadTensor(tensor, data_files);
}

Expected<LoadedModel> LoadModel(const v1::ModelSource& source, const BlobStore& blobs) {
  DataFiles data_files;
  for (const v1::ExternalFile& file : source.external_files()) {
    if (!StaysInside(file.location())) {
      return Invalid("its external data path '{}' leaves the model's folder", file.location());
    }
    data_files[file.location()] = TRY(blobs.PathOf(file.digest()));
  }
  return LoadModel(TRY(blobs.PathOf(source.digest()).and_then(ReadModel)), std::move(data_files));
}

Expected<LoadedModel> LoadModel(onnx::ModelProto proto, DataFiles data_files) {
  LoadedModel model{.proto = std::move(proto), .data_files = std::move(data_files)};
  TRY(CheckNodeCount(model.proto));
  TRY(LoadInnerData(model));
  model.defect = FindDefect(model.proto);

  if (const int functions = model.proto.functions_size(); functions > 0) {
    TRY(InlineFunctions(model.proto));
    model.had_functions = true;
    model.notes.push_back(std::format("inlined {}; paths count the nodes after inlining",
                                      Count(functions, "local function")));
  }
  if (!model.defect.empty() && !IsSorted(model.proto.graph())) {
    model.notes.emplace_back("its nodes are out of topological order, and were sorted");
  }
  model.dialect = ReadDialect(model.proto);
  return model;
}

}  // namespace opgrid
