#pragma once

#include <onnx/onnx_pb.h>

#include <filesystem>
#include <span>

#include "shared/base/error.h"
#include "shared/models/data_files.h"

namespace opgrid {

/// Shape inference reads only the constants that are inside the model.
inline constexpr size_t kLargestKeptInside = 1024;

/// Fails if `output` cannot be a file, or is one of `inputs` by any name or link. WriteModel checks
/// this too, so call it only to fail before the work is done.
Expected<> CheckModelOutput(const std::filesystem::path& output,
                            std::span<const std::filesystem::path> inputs);

/// Readers see the old model, none, or the new one. External tensors are copied to OUTPUT.data,
/// where the large ones also go if the model is past protobuf's limit. Neither `inputs` nor
/// `data_files` are ever overwritten.
Expected<> WriteModel(onnx::ModelProto model, const DataFiles& data_files,
                      const std::filesystem::path& output,
                      std::span<const std::filesystem::path> inputs);

}  // namespace opgrid
