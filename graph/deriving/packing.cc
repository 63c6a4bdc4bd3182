// A branch is its trial's graph under other names, fed the same data and held to the same values.

#include <algorithm>
#include <ranges>

#include "graph/changes/names.h"
#include "graph/deriving/derive.h"
#include "shared/base/text.h"
#include "shared/models/traversal.h"
#include "shared/results/blob_references.h"

namespace opgrid {
namespace {

/// Beyond these, a compiler's time goes by the tensors' size, and packing gains nothing.
constexpr uint64_t kLargestMember = 16 << 20;
constexpr uint64_t kLargestPack = 128 << 20;

struct Passenger {
  /// Equal for those that one model can hold without changing any of them.
  std::string dialect;
  std::vector<std::string> ops;
  std::string trial;
  uint64_t bytes = 0;

  auto operator<=>(const Passenger&) const = default;
};

/// Any other input makes some tools skip calibration or simulation for the whole model.
bool IsPlainTensor(const v1::Value& value) {
  const v1::Tensor& tensor = value.tensor();
  return tensor.element_type() == kFloat32 && !tensor.shape().empty() &&
         !std::ranges::contains(tensor.shape(), 0);
}

/// The model without its graph.
onnx::ModelProto HeaderOf(const onnx::ModelProto& model) {
  onnx::ModelProto header;
  header.set_ir_version(model.ir_version());
  header.set_producer_name(model.producer_name());
  *header.mutable_opset_import() = model.opset_import();
  return header;
}

Expected<std::optional<Passenger>> Admit(const std::string& digest, const v1::Packing& packing,
                                         const BlobStore& blobs) {
  const auto trial = TRY(blobs.ReadMessage<v1::Trial>(digest));
  if (trial.inputs().empty() || !trial.external_files().empty() ||
      !std::ranges::all_of(trial.inputs(), IsPlainTensor, &v1::NamedValue::value) ||
      !std::ranges::all_of(trial.outputs(), IsPlainTensor, &v1::ExpectedOutput::value)) {
    return std::nullopt;
  }
  Passenger passenger{.trial = digest};
  Digests parts;
  AddBlobs(trial, parts);
  for (const std::string& part : parts) passenger.bytes += TRY(blobs.SizeOf(part));
  if (passenger.bytes > kLargestMember) return std::nullopt;

  const auto model = TRY(blobs.ReadMessage<onnx::ModelProto>(trial.model()));
  for (const onnx::NodeProto& node : model.graph().node()) {
    if (std::ranges::contains(trial.glue(), node.name())) continue;
    // Custom operators and control flow are refused too often.
    if (StandardOp(node).empty() || !Subgraphs(node).empty() ||
        std::ranges::contains(packing.never_packed(), node.op_type())) {
      return std::nullopt;
    }
    passenger.ops.push_back(ValidUtf8(node.op_type()));
  }
  if (!model.graph().sparse_initializer().empty()) return std::nullopt;
  passenger.dialect = std::format("{} {}", static_cast<int>(trial.precision()),
                                  HeaderOf(model).SerializeAsString());
  return passenger;
}

void AddBranch(const std::string& prefix, Draft branch, Draft& pack) {
  const auto rename = [&](std::string& name) { name.insert(0, prefix); };
  onnx::GraphProto& graph = *branch.model.mutable_graph();
  ForEachValueName(graph, rename);
  for (onnx::NodeProto& node : *graph.mutable_node()) rename(*node.mutable_name());
  pack.model.mutable_graph()->MergeFrom(graph);

  v1::Trial& trial = branch.trial;
  for (v1::NamedValue& input : *trial.mutable_inputs()) rename(*input.mutable_name());
  for (v1::ExpectedOutput& output : *trial.mutable_outputs()) rename(*output.mutable_name());
  std::ranges::for_each(*trial.mutable_glue(), rename);
  trial.add_branches(prefix);
  pack.trial.MergeFrom(trial);
}

Expected<v1::Pack> StorePack(std::span<const Passenger> passengers, const BlobStore& blobs) {
  v1::Pack pack;
  Draft draft;
  for (const Passenger& passenger : passengers) {
    v1::PackMember& member = *pack.add_members();
    member.set_trial(passenger.trial);
    // No prefix occurs inside another, so it can be found in a tool's own names and messages.
    member.set_prefix(std::format("branch{}_", pack.members_size()));
    member.mutable_ops()->Assign(passenger.ops.begin(), passenger.ops.end());

    Draft branch{.trial = TRY(blobs.ReadMessage<v1::Trial>(passenger.trial))};
    branch.model = TRY(blobs.ReadMessage<onnx::ModelProto>(branch.trial.model()));
    if (pack.members_size() == 1) draft.model = HeaderOf(branch.model);
    AddBranch(member.prefix(), std::move(branch), draft);
  }
  draft.trial.set_model(TRY(blobs.PutMessage(draft.model)));
  pack.set_trial(TRY(blobs.PutMessage(draft.trial)));
  return pack;
}

/// As few packs as the limits allow, of about equal numbers.
size_t CountPacks(std::span<const Passenger> passengers, size_t pack_size) {
  uint64_t bytes = 0;
  for (const Passenger& passenger : passengers) bytes += passenger.bytes;
  return 1 + std::max((passengers.size() - 1) / pack_size, bytes / kLargestPack);
}

}  // namespace

Expected<v1::Derived> PackTrials(const v1::Packing& packing, const BlobStore& blobs) {
  std::vector<Passenger> admitted;
  for (const std::string& trial : packing.trials()) {
    if (auto passenger = TRY(Admit(trial, packing, blobs))) admitted.push_back(*passenger);
  }
  std::ranges::sort(admitted);

  v1::Derived derived;
  v1::Packs& packs = *derived.mutable_packs();
  const auto are_alike = [](const auto& a, const auto& b) { return a.dialect == b.dialect; };
  for (const std::span<const Passenger> alike : admitted | std::views::chunk_by(are_alike)) {
    const size_t count = CountPacks(alike, std::max(packing.pack_size(), 1U));
    for (size_t index = 0; index < count; ++index) {
      const size_t first = alike.size() * index / count;
      const size_t size = alike.size() * (index + 1) / count - first;
      if (size > 1) *packs.add_packs() = TRY(StorePack(alike.subspan(first, size), blobs));
    }
  }
  return derived;
}

}  // namespace opgrid
