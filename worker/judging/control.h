#pragma once

#include "opgrid/v1/trial.pb.h"
#include "opgrid/v1/worker.pb.h"
#include "shared/base/error.h"
#include "shared/blobs/blob_store.h"

namespace opgrid {

/// A small Conv that every working toolchain gets right, in an opset that this one takes.
Expected<v1::Trial> MakeControl(const v1::Abilities& abilities, const BlobStore& blobs);

}  // namespace opgrid
