#pragma once

#include <onnx/onnx_pb.h>

#include <optional>
#include <string>
#include <unordered_map>

#include "graph/sharding/case_writer.h"
#include "opgrid/v1/graph_job.pb.h"
#include "shared/blobs/blob_store.h"

namespace opgrid {

/// Accounts for every node of a model, and stores each new case. A node in a loop keeps the fate of
/// its first trip.
class CaseRecorder {
 public:
  CaseRecorder(const onnx::GraphProto& graph, const BlobStore& blobs, bool with_twins = false);

  bool IsSettled(const onnx::NodeProto& node) const;
  bool HasCase(const std::string& id) const { return cases_.contains(id); }
  bool HasGroup(const onnx::NodeProto& centre) const;

  void Fold(const onnx::NodeProto& node);
  void Skip(const onnx::NodeProto& node, std::string_view reason);
  /// Fails if the case is past a limit.
  Expected<> AddCase(const CaseDraft& draft);
  /// Whether a further node of a case, with data of this magnitude, should be tested too.
  bool WantsTwin(const std::string& id, double magnitude) const;
  /// It takes the place of any earlier twin.
  void AddTwin(const onnx::NodeProto& node, const CaseDraft& draft);

  void Assign(const onnx::NodeProto& node, const std::string& id);
  void AssignGroup(const onnx::NodeProto& centre, const std::string& id);

  /// "Conv 'conv1'", or "Conv at 2/body/0" for a node without a name.
  std::string Describe(const onnx::NodeProto& node) const;

  /// The nodes and the cases. Fails if a blob could not be written.
  Expected<v1::ShardOutcome> Finish(const onnx::GraphProto& graph) &&;

 private:
  void List(const onnx::GraphProto& graph, const std::string& prefix);
  void SkipUnreached(const onnx::GraphProto& graph, std::string_view reason);

  const BlobStore& blobs_;
  v1::ShardOutcome outcome_;
  std::unordered_map<const onnx::NodeProto*, v1::Node*> entries_;
  const bool with_twins_;
  /// By id.
  std::unordered_map<std::string, v1::Case*> cases_;
  std::optional<Error> failure_;
};

}  // namespace opgrid
