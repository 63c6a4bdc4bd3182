#pragma once

#include <string>
#include <vector>

#include "opgrid/v1/derivation.pb.h"
#include "shared/blobs/blob_store.h"

namespace opgrid {

/// The groups in which a toolchain has met these trials before, then a group of the rest. An old
/// group may hold trials that nobody wants now, but its packs are in the cache.
///
/// The new group is kept beside the blobs, so the same question gets the same groups again.
std::vector<v1::PackGroup> GroupAsBefore(const v1::PackGroup& wanted,
                                         const std::string& fingerprint, const BlobStore& blobs);

}  // namespace opgrid
