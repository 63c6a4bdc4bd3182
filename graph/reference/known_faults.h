#pragma once

#include <span>
#include <string_view>

#include "graph/core/fragment.h"

// Where each reference departs from the specification. docs/references.md gives the evidence.
// Every function takes a fragment of one valid node.
namespace opgrid {

struct RuntimeFault {
  bool (*affects)(const Fragment&);
  /// Rewrites the fragment into one with the same meaning that ONNX Runtime gets right.
  void (*avoid)(Fragment&);
};

std::span<const RuntimeFault> RuntimeFaults();

/// How ONNX Runtime gets this node wrong, if no rewrite avoids that. Empty otherwise.
std::string_view UnavoidableFault(const Fragment& fragment);

/// Why correct toolchains may disagree about this node. Empty for nearly all.
std::string_view UnsettledMeaning(const Fragment& fragment);

/// How onnx.reference gets this node wrong. Empty if it is not known to.
std::string_view SecondOpinionFault(const Fragment& fragment);

}  // namespace opgrid
