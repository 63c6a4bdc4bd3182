#pragma once

#include <set>
#include <string_view>
#include <vector>

#include "graph/verifying/loaded_trial.h"
#include "opgrid/v1/rewriting.pb.h"

namespace opgrid {

/// Which part of a split model each node is in. It points into the trial.
struct Stages {
  /// For a node that gives the same on every input of the tested shapes, and so is in no part.
  static constexpr int kFolded = -1;
  static bool IsCompiled(int stage) { return stage % 2 == 1; }

  /// The main graph's nodes by their index, in run order.
  std::vector<int> order;
  /// By index. A node reads only from its own stage and earlier ones.
  std::vector<int> of_node;
  /// The values whose shape depends on the data.
  std::set<std::string_view> varying;
};

/// As few stages as the nodes on the CPU allow, less those that hold too little work to compile.
Expected<Stages> AssignStages(const LoadedTrial& loaded, const v1::Splitting& splitting,
                              Reference& reference);

}  // namespace opgrid
