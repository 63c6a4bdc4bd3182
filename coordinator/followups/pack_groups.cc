#include "coordinator/followups/pack_groups.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "coordinator/replay/derivations.h"
#include "shared/base/files.h"

namespace opgrid {
namespace {

/// Garbage collection keeps what has been used.
Expected<std::string> ReadAndTouch(const std::filesystem::path& file) {
  utimensat(AT_FDCWD, file.c_str(), nullptr, 0);
  return ReadFile(file);
}

Expected<> WriteIfDifferent(const std::filesystem::path& file, const std::string& bytes) {
  if (ReadAndTouch(file) == bytes) return {};
  return ReplaceFile(file, bytes);
}

}  // namespace

std::vector<v1::PackGroup> PackGroups::Recall(const std::set<std::string>& trials) const {
  std::vector<v1::PackGroup> groups;
  std::set<std::string> grouped;
  for (const std::string& trial : trials) {
    if (grouped.contains(trial)) continue;
    Expected<v1::PackGroup> group = Find(trial);
    if (!group) continue;
    grouped.insert_range(group->trials());
    groups.push_back(*std::move(group));
  }
  return groups;
}

Expected<> PackGroups::Keep(const v1::PackGroup& group) const {
  const std::string bytes = group.SerializeAsString();
  const std::string digest = DigestOf(bytes);
  TRY(CreateFolders(folder_));
  TRY(WriteIfDifferent(folder_ / digest, bytes));
  for (const std::string& trial : group.trials()) TRY(WriteIfDifferent(FileOf(trial), digest));
  return {};
}

void PackGroups::Forget(const std::set<std::string>& trials) const {
  for (const std::string& trial : trials) unlink(FileOf(trial).c_str());
}

Expected<v1::PackGroup> PackGroups::Find(const std::string& trial) const {
  const std::string digest = TRY(ReadAndTouch(FileOf(trial)));
  if (!IsDigest(digest)) return Failed("it is damaged");
  const std::string bytes = TRY(ReadAndTouch(folder_ / digest));
  v1::PackGroup group;
  if (DigestOf(bytes) != digest || !group.ParseFromString(bytes)) return Failed("it is damaged");
  // Its packs may have to be made again.
  for (const std::string& member : group.trials()) TRY(CheckTrialIsWhole(member, blobs_));
  return group;
}

std::filesystem::path PackGroups::FileOf(const std::string& trial) const {
  return folder_ / Hasher().AddField(fingerprint_).AddField(trial).Finish();
}

}  // namespace opgrid
