#pragma once

#include <onnx/onnx_pb.h>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "shared/base/error.h"

namespace opgrid {

/// The error says what the bytes are instead, or which limit they pass, without the file's name.
Expected<onnx::ModelProto> ParseModel(std::string_view bytes);
Expected<onnx::ModelProto> ReadModel(const std::filesystem::path& file);

bool IsLfsPointer(std::string_view bytes);

/// Where a tensor's data is, if it is outside the model.
struct ExternalPart {
  /// In normal form, and never outside the model's folder, links aside.
  std::string location;
  uint64_t offset = 0;
  uint64_t length = 0;
};

Expected<std::optional<ExternalPart>> FindExternalPart(const onnx::TensorProto& tensor);

/// Fails if a file of `size` bytes ends before the part does.
Expected<> CheckPartFits(const ExternalPart& part, uint64_t size);

}  // namespace opgrid
