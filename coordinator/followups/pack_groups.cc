#include "coordinator/followups/pack_groups.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "coordinator/replay/derivations.h"
#include "shared/base/files.h"

namespace opgrid {
namespace {

/// A group's file is named by its digest, which each member's file holds.
class GroupFiles {
 public:
  GroupFiles(const std::string& fingerprint, const BlobStore& blobs)
      : fingerprint_(fingerprint), blobs_(blobs) {}

  Expected<v1::PackGroup> Find(const std::string& trial) const {
    const std::string digest = TRY(Use(FileOf(trial)));
    if (!IsDigest(digest)) return Failed("it is damaged");
    const std::string bytes = TRY(Use(folder_ / digest));
    v1::PackGroup group;
    if (DigestOf(bytes) != digest || !group.ParseFromString(bytes)) return Failed("it is damaged");
    // Its packs may have to be made again.
    for (const std::string& member : group.trials()) TRY(CheckTrialIsWhole(member, blobs_));
    return group;
  }

  Expected<> Keep(const v1::PackGroup& group) const {
    const std::string bytes = group.SerializeAsString();
    const std::string digest = DigestOf(bytes);
    TRY(CreateFolders(folder_));
    TRY(ReplaceFile(folder_ / digest, bytes));
    for (const std::string& trial : group.trials()) TRY(ReplaceFile(FileOf(trial), digest));
    return {};
  }

 private:
  /// Garbage collection keeps what has been used.
  static Expected<std::string> Use(const std::filesystem::path& file) {
    utimensat(AT_FDCWD, file.c_str(), nullptr, 0);
    return ReadFile(file);
  }

  std::filesystem::path FileOf(const std::string& trial) const {
    return folder_ / Hasher().AddField(fingerprint_).AddField(trial).Finish();
  }

  const std::string& fingerprint_;
  const BlobStore& blobs_;
  const std::filesystem::path folder_ = blobs_.folder() / "packed";
};

}  // namespace

std::vector<v1::PackGroup> GroupAsBefore(const v1::PackGroup& wanted,
                                         const std::string& fingerprint, const BlobStore& blobs) {
  const GroupFiles files(fingerprint, blobs);
  std::vector<v1::PackGroup> groups;
  std::set<std::string> grouped;
  const auto is_new = [&](const std::string& trial) { return !grouped.contains(trial); };
  for (const std::string& trial : wanted.trials()) {
    if (!is_new(trial)) continue;
    Expected<v1::PackGroup> group = files.Find(trial);
    if (!group) continue;
    grouped.insert_range(group->trials());
    groups.push_back(*std::move(group));
  }
  v1::PackGroup rest;
  for (const std::string& trial : wanted.trials() | std::views::filter(is_new))
    rest.add_trials(trial);
  for (const std::string& trial : wanted.wrapped() | std::views::filter(is_new))
    rest.add_wrapped(trial);
  if (rest.trials().empty()) return groups;
  // If it cannot be kept, the next replay comes to the same group anyway.
  std::ignore = files.Keep(rest);
  groups.push_back(std::move(rest));
  return groups;
}

}  // namespace opgrid
