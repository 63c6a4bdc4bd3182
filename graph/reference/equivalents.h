#pragma once

#include <optional>

#include "graph/core/fragment.h"

namespace opgrid {

/// Whether a correct runtime may give other values each time.
bool IsRandom(const Fragment& fragment);

/// For a random node.
void SetSeed(Fragment& fragment, int seed);

/// A fragment with the same meaning that ONNX Runtime computes rightly and repeatably, if this one
/// of a single node needs one. It may give float32 in place of bfloat16.
std::optional<Fragment> FindEquivalent(const Fragment& fragment);

/// Helpers for reading and rewriting a fragment's first node. An empty slot reads as an empty
/// tensor.
Value InputOf(const Fragment& fragment, int slot);
void ReplaceInput(Fragment& fragment, int slot, Value value);

}  // namespace opgrid
