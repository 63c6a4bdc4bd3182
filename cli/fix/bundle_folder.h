#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "opgrid/v1/fix.pb.h"
#include "shared/base/error.h"
#include "shared/blobs/blob_store.h"
#include "shared/toolchains/toolchain.h"

// The files of a bundle, which docs/bundles.md describes.
namespace opgrid {

/// Fails if writing a bundle there could replace anything but an older bundle.
Expected<> CheckBundleFolder(const std::filesystem::path& folder,
                             const std::vector<std::filesystem::path>& inputs);

/// Everything but what convert.py makes. `original` is the trial of the model as submitted, and the
/// store holds all that it and the parts' trials refer to.
Expected<> WriteBundleFolder(const v1::Fix& fix, const v1::Trial& original,
                             const Toolchain& toolchain, const BlobStore& blobs,
                             const std::filesystem::path& folder);

/// Takes an older bundle's place. Other files in `to` stay.
Expected<> MoveBundle(const std::filesystem::path& from, const std::filesystem::path& to);

Expected<> WriteNpy(const v1::Value& tensor, const BlobStore& blobs,
                    const std::filesystem::path& file);

/// Writes a model with all its external data in one file beside it.
Expected<> WriteStoredModel(
    const std::string& model,
    const google::protobuf::RepeatedPtrField<v1::ExternalFile>& external_files,
    const BlobStore& blobs, const std::filesystem::path& file,
    const std::vector<std::filesystem::path>& inputs);

}  // namespace opgrid
