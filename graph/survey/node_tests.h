#pragma once

#include "graph/core/fragment.h"
#include "opgrid/v1/survey.pb.h"
#include "shared/base/error.h"
#include "shared/blobs/blob_store.h"

namespace opgrid {

/// One of ONNX's tests as a model would have its node: the tests feed every input, and here the
/// settings are constants. The error is kInvalid if the test cannot be used.
Expected<Fragment> ReadNodeTest(const v1::NodeTest& test, const BlobStore& blobs);

}  // namespace opgrid
