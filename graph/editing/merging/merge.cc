#include "graph/editing/merging/merge.h"

#include <algorithm>
#include <ranges>

#include "graph/changes/tidy.h"
#include "graph/editing/merging/steps.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

using Entries = google::protobuf::RepeatedPtrField<onnx::StringStringEntryProto>;

/// An entry that all parts agree on stays as it is, and the others get their part's prefix.
Entries PoolMetadata(std::span<const MergePart> parts, const auto& entries_of) {
  Entries pooled;
  for (const MergePart& part : parts) {
    for (const onnx::StringStringEntryProto& entry : entries_of(part.model)) {
      const bool agreed = std::ranges::all_of(parts, [&](const MergePart& other) {
        return std::ranges::any_of(entries_of(other.model), [&](const auto& theirs) {
          return theirs.key() == entry.key() && theirs.value() == entry.value();
        });
      });
      if (agreed && &part != parts.data()) continue;
      pooled.Add(onnx::StringStringEntryProto(entry));
      if (!agreed) pooled.rbegin()->set_key(part.prefix + entry.key());
    }
  }
  return pooled;
}

void DescribeWhole(std::span<const MergePart> parts, onnx::ModelProto& whole) {
  const onnx::ModelProto& first = parts.front().model;
  // Some toolchains read a model according to its producer.
  whole.set_producer_name(first.producer_name());
  whole.set_producer_version(first.producer_version());
  whole.set_doc_string(first.doc_string());
  whole.mutable_graph()->set_name("merged");
  *whole.mutable_metadata_props() =
      PoolMetadata(parts, [](const auto& model) -> auto& { return model.metadata_props(); });
  *whole.mutable_graph()->mutable_metadata_props() = PoolMetadata(
      parts, [](const auto& model) -> auto& { return model.graph().metadata_props(); });
}

/// Models in different folders often call their data files the same.
Expected<> PoolDataFiles(MergePart& part, size_t index, DataFiles& pooled) {
  for (onnx::TensorProto* tensor : AllTensors(part.model)) {
    const std::optional<ExternalPart> external = TRY(FindExternalPart(*tensor));
    if (!external) continue;
    const std::string location = std::format("{}/{}", index, external->location);
    pooled[location] = TRY(LocatePart(*external, part.data_files));
    for (onnx::StringStringEntryProto& entry : *tensor->mutable_external_data()) {
      if (entry.key() == "location") entry.set_value(location);
    }
  }
  return {};
}

void MoveBody(onnx::GraphProto& from, onnx::GraphProto& to) {
  const auto move = [](auto* source, auto* destination) {
    for (auto& each : *source) destination->Add(std::move(each));
  };
  const auto weights = InitializerNames(from);
  for (const onnx::ValueInfoProto& input : from.input()) {
    if (weights.contains(input.name())) *to.add_input() = input;
  }
  move(from.mutable_node(), to.mutable_node());
  move(from.mutable_initializer(), to.mutable_initializer());
  move(from.mutable_sparse_initializer(), to.mutable_sparse_initializer());
  move(from.mutable_quantization_annotation(), to.mutable_quantization_annotation());
  // A shared input's type is the merged model's to declare.
  google::protobuf::erase_if(*from.mutable_value_info(), [&](const auto& info) {
    return std::ranges::contains(from.input(), info.name(), &onnx::ValueInfoProto::name);
  });
  move(from.mutable_value_info(), to.mutable_value_info());
}

}  // namespace

Expected<Merged> MergeModels(std::vector<MergePart> parts, const MergeRules& rules) {
  Merged merged;
  DescribeWhole(parts, merged.model);
  TRY(PairOutputs(parts, rules, merged));
  TRY(AlignVersions(parts, merged));
  for (size_t index = 0; index < parts.size(); ++index) {
    TRY(PoolDataFiles(parts[index], index, merged.data_files));
  }
  PoolFunctions(parts, merged);
  TRY(ShareInputs(parts, merged));
  for (MergePart& part : parts)
    MoveBody(*part.model.mutable_graph(), *merged.model.mutable_graph());
  TRY(CombineOutputs(parts, rules, merged));
  SortNodes(*merged.model.mutable_graph());
  return merged;
}

}  // namespace opgrid
