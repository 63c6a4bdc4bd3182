#pragma once

#include <vector>

#include "graph/reference/windows.h"
#include "graph/rewrites/term.h"

// What the rules for convolutions and pools share.
namespace opgrid {

/// One for each spatial axis. The shapes of the node's inputs must be fixed.
Expected<std::vector<Window>> ReadWindows(Replacement& with);

/// The same for a ConvTranspose, where `before` and `after` are what it crops.
Expected<std::vector<Window>> ReadTransposedWindows(Replacement& with);

/// The padding that the windows really reach into, for every axis of the input.
Sizes PadsOf(const std::vector<Window>& windows);

/// Writes the kernel, the strides, the dilations and the pads, and removes what would change them.
void WriteWindows(NodeDraft& draft, const std::vector<Window>& windows);

Term AddPool(Replacement& with, std::string_view op, const Term& x,
             const std::vector<Window>& windows);

/// The positions in the padded input that one element of the kernel reads.
Sizes PositionsOfTap(const Window& window, int64_t tap);
/// The same in the input itself. Where the tap falls into the padding, the window's nearest real
/// element takes its place.
Expected<Sizes> RealPositionsOfTap(const Window& window, int64_t tap);
int64_t CountTaps(const std::vector<Window>& windows);

}  // namespace opgrid
