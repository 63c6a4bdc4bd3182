#pragma once

#include <string>
#include <vector>

#include "coordinator/followups/follow_up.h"
#include "opgrid/v1/run.pb.h"

namespace opgrid {

/// One fix for each model of a submission that asks for them, as far as the results
/// so far conclude it. As with the matrix, the context is left holding what the others wait for.
std::vector<v1::Fix> BuildFixes(const v1::Submission& submission, const std::string& toolchain,
                                const FollowUpContext& context);

}  // namespace opgrid
