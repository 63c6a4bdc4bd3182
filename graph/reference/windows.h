#pragma once

#include <cstdint>
#include <vector>

#include "graph/core/fragment.h"

namespace opgrid {

/// How a pool or a Conv slides along one spatial axis, by the specification.
struct Window {
  int64_t length = 0;
  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t before = 0;
  int64_t after = 0;
  /// The size of the output.
  int64_t places = 0;

  int64_t Extent() const { return (kernel - 1) * dilation + 1; }
  /// In ceil mode, the last window may reach past the padding.
  bool Overhangs() const { return Overhang() > 0; }
  /// By how much. It is negative where the windows leave the last elements out.
  int64_t Overhang() const { return (places - 1) * stride + Extent() - (before + length + after); }
  /// How many elements of the window at `place` lie in [from, to), where 0 is the input's first.
  int64_t Covers(int64_t place, int64_t from, int64_t to) const;
};

/// For a fragment of one pool or Conv. Empty if its attributes do not fit its input.
std::vector<Window> WindowsOf(const Fragment& fragment);

}  // namespace opgrid
