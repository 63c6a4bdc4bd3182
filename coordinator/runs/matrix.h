#pragma once

#include "coordinator/followups/follow_up.h"
#include "opgrid/v1/plan.pb.h"
#include "opgrid/v1/run.pb.h"
#include "shared/base/error.h"

namespace opgrid {

FollowUpContext ContextFor(const v1::Submission& submission, const v1::Plan& plan, Replay& replay,
                           Derivations& derivations, const BlobStore& blobs);

Expected<v1::Column> BuildColumn(const std::string& toolchain, const FollowUpContext& context);

/// Concludes every cell that can be concluded. The replay is left holding the jobs that the others
/// wait for.
Expected<v1::Report> BuildMatrix(const v1::Run& run, const FollowUpContext& context);

}  // namespace opgrid
