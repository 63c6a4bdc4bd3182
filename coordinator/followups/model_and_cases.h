#pragma once

#include <string_view>

#include "coordinator/followups/follow_up.h"

namespace opgrid {

// What a whole model's result means for its cases.

/// A follow-up. A case that is refused or on the CPU only alone is no problem of its model's.
Eventually<> LetModelsOutrankCases(ColumnDraft& draft, const FollowUpContext& context);

/// A follow-up. A node that fails alone on its own data gives its case its result.
Eventually<> BlameLoneCulprits(ColumnDraft& draft, const FollowUpContext& context);

/// Whether the toolchain took all of a model's nodes, and gave outputs that do not speak against
/// any.
bool RanItsNodes(const v1::Result& whole);

/// Makes a case's failure inconclusive, and keeps it in `as_written`.
void ExcuseFailureAlone(v1::Result& result, std::string_view reason);

}  // namespace opgrid
