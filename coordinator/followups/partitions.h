#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "opgrid/v1/narrowing.pb.h"
#include "opgrid/v1/result.pb.h"

namespace opgrid {

struct PlacedNode {
  bool on_cpu = false;
  /// Set if it is on the CPU.
  std::string op;
  /// It moves no data, as a Reshape. Tools do that on either side and do not list it.
  bool only_renames = false;
  uint64_t operations = 0;
};

struct Partitioning {
  struct Piece {
    v1::Partition partition;
    uint64_t operations = 0;
  };
  /// As in v1::Fallback.
  struct Harm {
    uint32_t cuts = 0;
    uint64_t crossing_bytes = 0;
  };

  /// In run order. The two sides take turns.
  std::vector<Piece> partitions;
  /// Of the nodes on the CPU.
  std::map<std::string, Harm> by_operator;
  /// Each tensor counts once.
  uint64_t crossing_bytes = 0;
};

/// Cuts a graph into as few partitions as its nodes' places allow. `nodes` go by their paths.
Partitioning FindPartitions(const v1::Outline& outline,
                            const std::map<std::string, PlacedNode>& nodes);

}  // namespace opgrid
