#pragma once

#include <expected>
#include <map>
#include <string>
#include <vector>

#include "opgrid/v1/fix.pb.h"
#include "opgrid/v1/rewriting.pb.h"

namespace opgrid {

struct KeptStep {
  v1::AppliedStep applied;
  /// The failure that called for it.
  v1::Result cause;
  /// It rewrites what the step before it brought in, and so stays or goes with that.
  bool follows = false;
};

/// A model after some rewrites, and what the toolchain made of it.
struct Revision {
  /// Of this model alone.
  v1::Plan plan;
  std::vector<KeptStep> steps;
  /// The model's trial in versions that the toolchain takes. Empty if it cannot be converted.
  std::string trial;
  v1::Result whole;

  const v1::Model& model() const { return plan.models(0); }
};

/// A revision, or why the rewrites declined.
using Revised = std::expected<Revision, std::string>;

/// A case that fails, with its nodes in one revision.
struct FailingCase {
  std::string id;
  v1::Result result;
  /// The case of one such node alone, which is not `id` if a quantised group fails.
  v1::Case alone;
  std::vector<v1::Node> nodes;

  const std::string& op() const { return nodes.at(0).op(); }
};

/// The toolchain computed its outputs, and they are right or as near as rounding allows.
bool IsRightToRounding(const v1::Result& result);
bool HasLessOnCpu(const v1::Result& result, const v1::Result& than);
bool HasFewerPartitions(const v1::Result& result, const v1::Result& than);
/// Whether its fallbacks cost less: by partitions, then by the bytes that cross, then by nodes.
bool CostsLess(const v1::Result& result, const v1::Result& than);
/// Both have wrong values, and the first has notably fewer or smaller errors.
bool IsLessWrong(const v1::Result& result, const v1::Result& than);
/// "it is then unsupported: ...".
std::string QuoteVerdict(std::string_view subject, const v1::Result& result);

size_t CountFailingNodes(const std::vector<FailingCase>& failures);
/// By operator. Those that fail as the whole model does go first, since others may not matter.
/// Fallbacks go in the order of their cost, if that is known.
std::vector<std::vector<FailingCase>> GroupByOperator(std::vector<FailingCase> failures,
                                                      const v1::Result& whole);

/// The nodes that are not folded.
size_t CountLiveNodes(const Revision& revision);
/// By each node's path. See v1::Case::operations.
std::map<std::string, uint64_t> OperationsByNode(const Revision& revision);
uint64_t CountAllOperations(const Revision& revision);

/// The path of one of a culprit's nodes. The culprit is of the model as the toolchain was given it.
std::string PathOfCulpritNode(const v1::Culprit& culprit, int index, const v1::Model& model);

v1::Change DescribeStep(const KeptStep& kept);

}  // namespace opgrid
