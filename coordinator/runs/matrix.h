#pragma once

#include <string>

#include "coordinator/followups/follow_up.h"

namespace opgrid {

/// Fills in the nodes' operations, which a plan of an older release has only for its cases.
Expected<v1::Plan> ReadPlan(const std::string& digest, const BlobStore& blobs);

FollowUpContext ContextFor(const v1::Submission& submission, const v1::Plan& plan, Answers& answers,
                           const BlobStore& blobs);

/// As much of a toolchain's column as the answers so far give. They are left knowing what the rest
/// waits for.
Expected<ColumnDraft> BuildColumn(const std::string& toolchain, const FollowUpContext& context);

}  // namespace opgrid
