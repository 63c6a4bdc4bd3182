#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "opgrid/v1/derivation.pb.h"
#include "shared/blobs/blob_store.h"

namespace opgrid {

/// The groups in which a toolchain has had trials packed, kept beside the blobs. A group's file is
/// named by its digest, which each member's file holds. A file that is lost costs only a compile.
class PackGroups {
 public:
  PackGroups(std::string fingerprint, const BlobStore& blobs)
      : fingerprint_(std::move(fingerprint)), blobs_(blobs) {}

  /// The groups of these trials. They may hold other trials too.
  std::vector<v1::PackGroup> Recall(const std::set<std::string>& trials) const;
  /// Only for a group whose packs are all in the cache: no run may wait for another's trials.
  Expected<> Keep(const v1::PackGroup& group) const;
  void Forget(const std::set<std::string>& trials) const;

 private:
  Expected<v1::PackGroup> Find(const std::string& trial) const;
  std::filesystem::path FileOf(const std::string& trial) const;

  std::string fingerprint_;
  const BlobStore& blobs_;
  std::filesystem::path folder_ = blobs_.folder() / "packed";
};

}  // namespace opgrid
