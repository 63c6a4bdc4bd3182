#pragma once

#include "opgrid/v1/trial.pb.h"
#include "shared/base/error.h"
#include "shared/blobs/blob_store.h"
#include "shared/models/value.h"

namespace opgrid {

Expected<v1::Value> StoreValue(const Value& value, const BlobStore& blobs);

/// A stored value does not say whether it is an optional, nor what an empty one would hold.
Expected<Value> LoadValue(const v1::Value& stored, const BlobStore& blobs);
Expected<Value> LoadTensor(const v1::Tensor& stored, const BlobStore& blobs);

}  // namespace opgrid
