#pragma once

#include <span>

#include "graph/editing/merging/merge.h"

// The steps of MergeModels.
namespace opgrid {

/// Brings the parts to one version of each domain and one IR version, and sets those in `merged`.
Expected<> AlignVersions(std::span<MergePart> parts, Merged& merged);

/// Moves the parts' functions to `merged`, renaming those that would clash.
void PoolFunctions(std::span<MergePart> parts, Merged& merged);

/// Declares the merged inputs, and renames everything in the parts to match.
Expected<> ShareInputs(std::span<MergePart> parts, Merged& merged);

/// Fills in `merged.terms`. It goes by the outputs' names, so it precedes ShareInputs.
Expected<> PairOutputs(std::span<const MergePart> parts, const MergeRules& rules, Merged& merged);

/// Declares the merged outputs, with the nodes that combine them.
Expected<> CombineOutputs(std::span<const MergePart> parts, const MergeRules& rules,
                          Merged& merged);

/// For values that are about to be paired by position. Refuses a name that has two positions, since
/// either pairing may be meant. `names` has a list for each part.
Expected<> CheckPositions(std::span<const MergePart> parts,
                          const std::vector<std::vector<std::string>>& names);

}  // namespace opgrid
