#pragma once

#include <string>

#include "graph/core/fragment.h"
#include "graph/reference/reference.h"
#include "opgrid/v1/plan.pb.h"
#include "shared/blobs/blob_store.h"

namespace opgrid {

/// Whether ONNX's checker and its shape inference take the nodes. The error is kInvalid.
Expected<> CheckValidity(const Fragment& fragment, Reference& reference);

/// Runs valid nodes on the reference and stores them as one case, still without its `id` and `op`.
/// The error is kInvalid unless the expected outputs are beyond doubt and can show a fault.
Expected<v1::Case> StoreCheckedCase(const Fragment& fragment, bool may_be_weak,
                                    Reference& reference, const BlobStore& blobs);

}  // namespace opgrid
