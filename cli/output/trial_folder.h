#pragma once

#include <filesystem>

#include "opgrid/v1/trial.pb.h"
#include "shared/base/error.h"
#include "shared/blobs/blob_store.h"

namespace opgrid {

/// Writes model.onnx, its external data and test_data_set_0/, which is ONNX's test layout.
Expected<> WriteTrialFolder(const v1::Trial& trial, const BlobStore& blobs,
                            const std::filesystem::path& folder);

/// Adds test_data_set_0/actual_N.pb to such a folder, for each output that a toolchain gave.
Expected<> WriteActualOutputs(const v1::Trial& trial,
                              const google::protobuf::RepeatedPtrField<v1::NamedValue>& outputs,
                              const BlobStore& blobs, const std::filesystem::path& folder);

}  // namespace opgrid
