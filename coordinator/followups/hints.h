#pragma once

#include "coordinator/followups/shrinking.h"
#include "opgrid/v1/result.pb.h"
#include "shared/blobs/blob_store.h"

namespace opgrid {

/// Where a whole model's finding points. A hint only says what to try first, so it may be wrong.
Hints FindHints(const v1::Outline& outline, const v1::Result& finding, const BlobStore& blobs);

}  // namespace opgrid
