#pragma once

#include <vector>

#include "graph/commands/edit_checks.h"
#include "graph/editing/merging/merge.h"

namespace opgrid {

/// Runs the parts separately, combines their outputs by arithmetic of its own, and compares.
Expected<Verification> VerifyMerge(std::vector<MergePart> parts, const Merged& merged,
                                   const MergeRules& rules, const GivenInputs& given);

}  // namespace opgrid
