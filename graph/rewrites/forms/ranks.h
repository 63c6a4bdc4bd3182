#pragma once

#include "graph/rewrites/term.h"

// The same operator on tensors of another rank. ranks.cc chooses among these by the operator.
namespace opgrid {

enum class Layout {
  kImage,     ///< Four axes and a batch of 1, with the elements in their order.
  kRows,      ///< Two axes, with the operator's own axis last.
  kChannels,  ///< Four axes, with the operator's own axis as the channels.
};

/// For an operator that works along one axis, or along several that are adjacent.
Expected<> RearrangeAlongAxis(Replacement& with, Layout layout);
Expected<> RearrangeTranspose(Replacement& with);

}  // namespace opgrid
