#include "coordinator/followups/cpu_share.h"

#include <algorithm>
#include <map>
#include <set>

#include "shared/results/cost.h"
#include "shared/results/nodes.h"

namespace opgrid {
namespace {

using OperationsByCase = std::map<std::string_view, uint64_t>;

void MeasureCpuShare(const v1::Model& model, OperationsByCase& operations, v1::Result& placed) {
  std::set<std::string_view> paths;
  for (const v1::Node& node : model.nodes()) {
    if (IsOnCpu(node, model, placed)) paths.insert(node.path());
  }
  double all = 0;
  double on_cpu = 0;
  for (const v1::Node& node : model.nodes()) {
    const auto own = static_cast<double>(operations[node.case_id()]);
    all += own;
    // A Loop takes its body with it.
    if (paths.contains(node.path()) || paths.contains(OuterPath(node.path()))) on_cpu += own;
  }
  (*placed.mutable_measures())[kCpuNodesMeasure] = placed.on_cpu_size();
  // Neither a skipped node nor a layer that the tool made can be weighed, and they are not free.
  if (all > 0 && std::ranges::none_of(model.nodes(), &v1::Node::has_skipped) &&
      paths.empty() == placed.on_cpu().empty()) {
    (*placed.mutable_measures())[kCpuShareMeasure] = on_cpu / all;
  }
}

}  // namespace

Eventually<> MeasureCpuShares(ColumnDraft& draft, const FollowUpContext& context) {
  OperationsByCase operations;
  for (const v1::Model& model : context.plan.models()) {
    if (!draft.column.models().contains(model.name())) continue;
    v1::Result& whole = draft.column.mutable_models()->at(model.name());
    v1::Result& placed = whole.has_converted() ? *whole.mutable_converted() : whole;
    if (placed.on_cpu().empty() && !placed.measures().contains(kPartitionsMeasure)) continue;
    if (operations.empty()) {
      for (const v1::Case& one : context.plan.cases()) operations[one.id()] = one.operations();
    }
    MeasureCpuShare(model, operations, placed);
  }
  return {};
}

}  // namespace opgrid
