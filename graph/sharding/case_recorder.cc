#include "graph/sharding/case_recorder.h"

#include "shared/base/text.h"
#include "shared/models/traversal.h"
#include "shared/results/nodes.h"

namespace opgrid {

CaseRecorder::CaseRecorder(const onnx::GraphProto& graph, const BlobStore& blobs, bool with_twins)
    : blobs_(blobs), with_twins_(with_twins) {
  List(graph, "");
}

void CaseRecorder::List(const onnx::GraphProto& graph, const std::string& prefix) {
  for (int index = 0; index < graph.node_size(); ++index) {
    const onnx::NodeProto& node = graph.node(index);
    v1::Node& entry = *(entries_[&node] = outcome_.mutable_model()->add_nodes());
    entry.set_name(ValidUtf8(node.name()));
    entry.set_path(prefix + std::to_string(index));
    entry.set_op(ValidUtf8(node.op_type()));
    for (const Subgraph& inner : Subgraphs(node)) {
      List(*inner.graph, std::format("{}/{}/", entry.path(), ValidUtf8(inner.label)));
    }
  }
}

bool CaseRecorder::IsSettled(const onnx::NodeProto& node) const {
  return entries_.at(&node)->fate_case() != v1::Node::FATE_NOT_SET;
}

bool CaseRecorder::HasGroup(const onnx::NodeProto& centre) const {
  return !entries_.at(&centre)->group_case_id().empty();
}

void CaseRecorder::Fold(const onnx::NodeProto& node) {
  if (!IsSettled(node)) entries_.at(&node)->set_folded(true);
}

void CaseRecorder::Skip(const onnx::NodeProto& node, std::string_view reason) {
  if (!IsSettled(node)) entries_.at(&node)->set_skipped(Printable(reason));
}

Expected<> CaseRecorder::AddCase(const CaseDraft& draft) {
  if (failure_) return std::unexpected(*failure_);
  Expected<v1::Case> written = WriteCase(draft, blobs_);
  if (!written && written.error().kind != Error::Kind::kInvalid) failure_ = written.error();
  v1::Case added = TRY(std::move(written));
  *(cases_[draft.id] = outcome_.add_cases()) = std::move(added);
  return {};
}

bool CaseRecorder::WantsTwin(const std::string& id, double magnitude) const {
  return with_twins_ && !failure_ && IsExtremeTwin(*cases_.at(id), magnitude);
}

void CaseRecorder::AddTwin(const onnx::NodeProto& node, const CaseDraft& draft) {
  const Expected<v1::Case> written = WriteCase(draft, blobs_);
  if (!written && written.error().kind != Error::Kind::kInvalid) failure_ = written.error();
  if (!written) return;
  v1::Case& one = *cases_.at(draft.id);
  one.mutable_extreme_twin()->set_node(NodeLabel(*entries_.at(&node)));
  one.mutable_extreme_twin()->set_trial(written->trial());
  one.set_twin_magnitude(draft.magnitude);
}

void CaseRecorder::Assign(const onnx::NodeProto& node, const std::string& id) {
  if (IsSettled(node)) return;
  entries_.at(&node)->set_case_id(id);
  entries_.at(&node)->set_operations(cases_.at(id)->operations());
}

void CaseRecorder::AssignGroup(const onnx::NodeProto& centre, const std::string& id) {
  entries_.at(&centre)->set_group_case_id(id);
}

std::string CaseRecorder::Describe(const onnx::NodeProto& node) const {
  const v1::Node& entry = *entries_.at(&node);
  if (entry.name().empty()) return Printable(std::format("{} at {}", entry.op(), entry.path()));
  return Printable(std::format("{} '{}'", entry.op(), Shorten(entry.name(), 80)));
}

void CaseRecorder::SkipUnreached(const onnx::GraphProto& graph, std::string_view reason) {
  for (const onnx::NodeProto& node : graph.node()) {
    const bool reached = IsSettled(node);
    Skip(node, reason);
    for (const Subgraph& inner : Subgraphs(node)) {
      std::string_view why = "the body that holds it was not walked with these inputs";
      if (node.op_type() == "If") why = "its branch is not taken with these inputs";
      if (entries_.at(&node)->has_skipped()) why = "the node that holds it is skipped";
      SkipUnreached(*inner.graph, reached ? why : reason);
    }
  }
}

Expected<v1::ShardOutcome> CaseRecorder::Finish(const onnx::GraphProto& graph) && {
  if (failure_) return std::unexpected(*failure_);
  SkipUnreached(graph, "the walk did not reach it");
  return std::move(outcome_);
}

}  // namespace opgrid
