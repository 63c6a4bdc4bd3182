#pragma once

#include <onnx/onnx_pb.h>

#include <string>
#include <vector>

#include "graph/core/fragment.h"
#include "opgrid/v1/plan.pb.h"
#include "shared/base/error.h"
#include "shared/blobs/blob_store.h"
#include "shared/models/data_files.h"
#include "shared/models/value.h"

namespace opgrid {

/// A user's model, ready for graph work.
struct LoadedModel {
  /// Local functions are inlined, and nodes are in the file's order. Only the main graph's
  /// initializers may still be external.
  onnx::ModelProto proto;
  Dialect dialect;
  /// Why the file is not valid ONNX. Empty if it is.
  std::string defect;
  std::vector<std::string> notes;
  DataFiles data_files;
  bool had_functions = false;

  /// The value may borrow from `tensor`.
  Expected<Value> Read(const onnx::TensorProto& tensor) const;
};

/// The error is kInvalid when the model is unusable.
Expected<LoadedModel> LoadModel(const v1::ModelSource& source, const BlobStore& blobs);
Expected<LoadedModel> LoadModel(onnx::ModelProto proto, DataFiles data_files = {});

/// Fails if inlining its functions would never end, or would pass the limit of nodes.
Expected<> CheckNodeCount(const onnx::ModelProto& model);

Dialect ReadDialect(const onnx::ModelProto& model);

}  // namespace opgrid
