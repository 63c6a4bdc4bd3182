#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "coordinator/replay/eventually.h"
#include "opgrid/v1/narrowing.pb.h"

// The search for a minimal failing set of nodes. It knows only the wiring, and asks about the rest.
namespace opgrid {

/// In an Outline.
using Positions = std::vector<uint32_t>;

/// As in v1::Excerpt.
struct Candidate {
  Positions nodes;
  bool dynamic = false;

  auto operator<=>(const Candidate&) const = default;
};

/// The index of the first candidate that fails as the model does. No answer ends the search.
using Prober = std::function<Eventually<std::optional<size_t>>(std::span<const Candidate>)>;

struct Hints {
  /// Nodes that the tool named.
  Positions named;
  /// The node that gives a wrong output.
  std::optional<uint32_t> wrong;
};

/// Gives a candidate that fails, though it would not without any one of its nodes, nor with fixed
/// shapes if it is dynamic. Nothing if not even all nodes together fail.
Eventually<std::optional<Candidate>> Shrink(const v1::Outline& outline, const Hints& hints,
                                            const Prober& probe);

}  // namespace opgrid
