// --add-output, --remove-output, --from and --to

#include <algorithm>
#include <ranges>

#include "graph/changes/names.h"
#include "graph/changes/tidy.h"
#include "graph/changes/types.h"
#include "graph/changes/wiring.h"
#include "graph/editing/edits/edit.h"
#include "graph/editing/edits/observe.h"
#include "graph/editing/near_names.h"
#include "graph/editing/selection.h"
#include "shared/base/text.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

using Declarations = google::protobuf::RepeatedPtrField<onnx::ValueInfoProto>;

bool Declares(const Declarations& declarations, const std::string& value) {
  return std::ranges::contains(declarations, value, &onnx::ValueInfoProto::name);
}

void Undeclare(Declarations& declarations, const std::vector<std::string>& values) {
  google::protobuf::erase_if(
      declarations, [&](const auto& info) { return std::ranges::contains(values, info.name()); });
}

/// The checker wants a type and a rank for each input and output of the main graph.
Expected<Declarations> Declare(EditedModel& work, const std::vector<std::string>& values) {
  const auto is_enough = [](const onnx::TypeProto& type) {
    return !type.has_tensor_type() || type.tensor_type().has_shape();
  };
  onnx::GraphProto& graph = work.graph();
  const Types types(work.model);
  Declarations declarations;
  for (const std::string& value : values) {
    onnx::ValueInfoProto& info = *declarations.Add();
    for (const Declarations* recorded : {&graph.value_info(), &graph.output()}) {
      const auto found = std::ranges::find(*recorded, value, &onnx::ValueInfoProto::name);
      if (found != recorded->end()) info = *found;
    }
    info.set_name(value);
    const onnx::TypeProto* inferred = types.Find(graph, value);
    if (inferred != nullptr) Adopt(*info.mutable_type(), *inferred);
    if (inferred != nullptr && is_enough(info.type())) continue;
    const std::optional<onnx::TypeProto> observed = ObserveType(work, value);
    if (!observed) return Invalid("nothing tells the type and rank of '{}'", value);
    *info.mutable_type() = *observed;
  }
  Undeclare(*graph.mutable_value_info(), values);
  return declarations;
}

/// Drops what the outputs no longer need, inputs included, and says what is left.
Expected<std::string> Shed(EditedModel& work) {
  onnx::GraphProto& graph = work.graph();
  const size_t removed = Prune(graph, work.spared);
  if (graph.node().empty()) return Invalid("no node would be left");
  const Wiring wiring(graph);
  std::vector<std::string> kept;
  std::vector<std::string> unread;
  for (const onnx::ValueInfoProto* input : FedInputs(graph)) {
    const std::string& name = input->name();
    (wiring.IsUsed(name) || work.spared.contains(name) ? kept : unread).push_back(name);
  }
  Undeclare(*graph.mutable_input(), unread);
  return std::format("dropped {}; it now takes {}", Count(removed, "node"), ListNames(kept));
}

}  // namespace

Expected<std::string> AddOutputs(EditedModel& work, EditArguments arguments) {
  const std::vector<std::string> values = TRY(SelectValues(work.graph(), arguments[0]));
  for (const std::string& value : values) {
    if (Declares(work.graph().output(), value)) return Invalid("'{}' is already an output", value);
  }
  work.graph().mutable_output()->MergeFrom(TRY(Declare(work, values)));
  return "it now has " + Count(work.graph().output_size(), "output");
}

Expected<std::string> RemoveOutputs(EditedModel& work, EditArguments arguments) {
  onnx::GraphProto& graph = work.graph();
  const std::vector<std::string> values = TRY(SelectValues(graph, arguments[0]));
  for (const std::string& value : values) {
    if (Declares(graph.output(), value)) continue;
    const auto outputs = std::views::transform(graph.output(), &onnx::ValueInfoProto::name);
    return NotFound("'{}' is not an output; the nearest are {}", value,
                    NearNames(value, {std::from_range, outputs}));
  }
  Undeclare(*graph.mutable_output(), values);
  if (graph.output().empty()) return Invalid("no output would be left; --to sets other outputs");
  return Shed(work);
}

Expected<std::string> CutTo(EditedModel& work, EditArguments arguments) {
  const std::vector<std::string> values = TRY(SelectValues(work.graph(), arguments[0]));
  *work.graph().mutable_output() = TRY(Declare(work, values));
  work.spared.clear();
  return Shed(work);
}

Expected<std::string> CutFrom(EditedModel& work, EditArguments arguments) {
  onnx::GraphProto& graph = work.graph();
  const std::vector<std::string> values = TRY(SelectValues(graph, arguments[0]));
  const Declarations inputs = TRY(Declare(work, values));
  const Wiring wiring(graph);
  Names names(graph);
  for (const std::string& value : values) {
    // The writer stays if another of its outputs is needed.
    if (onnx::NodeProto* writer = wiring.WriterOf(value)) {
      std::ranges::replace(*writer->mutable_output(), value, names.Fresh(value + "_unused"));
    }
  }
  const auto is_cut = [&](const auto& named) {
    return std::ranges::contains(values, named.name());
  };
  google::protobuf::erase_if(*graph.mutable_initializer(), is_cut);
  google::protobuf::erase_if(*graph.mutable_sparse_initializer(),
                             [&](const auto& sparse) { return is_cut(sparse.values()); });
  Undeclare(*graph.mutable_input(), values);
  graph.mutable_input()->MergeFrom(inputs);
  work.spared.clear();
  std::string done = TRY(Shed(work));
  for (const std::string& value : values) {
    if (!Declares(graph.input(), value)) return Invalid("no output would depend on '{}'", value);
  }
  return done;
}

}  // namespace opgrid
