#pragma once

#include <onnx/onnx_pb.h>

#include <filesystem>
#include <map>
#include <string>

#include "shared/base/error.h"
#include "shared/models/model_file.h"
#include "shared/models/value.h"

namespace opgrid {

/// Where a model's external data is on this machine, by the location that its tensors give.
using DataFiles = std::map<std::string, std::filesystem::path>;

/// Looks beside `file`, which `model` was read from. The model is left as it was.
Expected<DataFiles> FindDataFiles(const std::filesystem::path& file, onnx::ModelProto& model);

/// Fails if the file is missing or too short.
Expected<std::filesystem::path> LocatePart(const ExternalPart& part, const DataFiles& files);

/// The value may borrow from `tensor`.
Expected<Value> ReadTensor(const onnx::TensorProto& tensor, const DataFiles& files);

/// Moves external data into the tensor.
Expected<> Internalise(onnx::TensorProto& tensor, const DataFiles& files);

}  // namespace opgrid
