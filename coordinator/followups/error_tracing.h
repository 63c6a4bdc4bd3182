#pragma once

#include <map>
#include <string>

#include "coordinator/followups/follow_up.h"

namespace opgrid {

/// Runs a whole model with its inner tensors as outputs. The answer has a trace and the loss of its
/// first suspect, or else an obstacle.
Eventually<v1::Derived> AskForTrace(const Cell& cell, const FollowUpContext& context);

/// By each node's path, its first output.
using WideNodes = std::map<std::string, std::string>;

/// The nodes that must be in 16 bits if that entry's tensor is to be: its own, and its readers'.
WideNodes NodesAround(const v1::ErrorTrace& trace, uint32_t entry);

/// The toolchain's option that keeps the nodes in 16 bits.
v1::ToolOption WideningOption(const WideNodes& nodes, const v1::Abilities& abilities);

/// The cell's trial with those nodes in 16 bits. The toolchain must have such an option.
Eventually<v1::Result> RunWidened(const Cell& cell, const WideNodes& nodes,
                                  const FollowUpContext& context);

}  // namespace opgrid
