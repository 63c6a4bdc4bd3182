#include "shared/planning/shard_cache.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "shared/base/files.h"
#include "shared/planning/graph_child.h"
#include "shared/results/blob_references.h"

namespace opgrid {
namespace {

constexpr size_t kDigestLength = 64;

/// The file holds the outcome's digest, then the outcome.
std::filesystem::path EntryOf(v1::ShardJob job, const BlobStore& blobs) {
  job.mutable_source()->clear_name();
  Hasher key;
  key.AddField(DigestOfGraphProgram()).AddField(job.SerializeAsString());
  return blobs.folder() / "sharded" / key.Finish();
}

Expected<v1::ShardOutcome> ReadVerified(const std::filesystem::path& entry,
                                        const BlobStore& blobs) {
  const std::string content = TRY(ReadFile(entry));
  const auto bytes = std::string_view(content).substr(std::min(content.size(), kDigestLength));
  v1::ShardOutcome outcome;
  if (!content.starts_with(DigestOf(bytes)) || !outcome.ParseFromString(bytes)) {
    return Failed("it is damaged");
  }
  Digests trials;
  if (outcome.has_model()) trials.insert(outcome.model().trial());
  for (const v1::Case& each : outcome.cases()) {
    trials.insert(each.trial());
    if (each.has_extreme_twin()) trials.insert(each.extreme_twin().trial());
  }
  Digests parts;
  // Garbage collection spares what has just been touched.
  for (const std::string& trial : trials) {
    blobs.Touch(trial);
    AddBlobs(TRY(blobs.ReadMessage<v1::Trial>(trial)), parts);
  }
  for (const std::string& part : parts) {
    blobs.Touch(part);
    TRY(blobs.PathOf(part));
  }
  utimensat(AT_FDCWD, entry.c_str(), nullptr, 0);
  return outcome;
}

}  // namespace

Expected<> RememberSharding(const v1::ShardJob& job, const v1::ShardOutcome& outcome,
                            const BlobStore& blobs) {
  const std::filesystem::path entry = EntryOf(job, blobs);
  TRY(CreateFolders(entry.parent_path()));
  const std::string bytes = outcome.SerializeAsString();
  return ReplaceFile(entry, DigestOf(bytes) + bytes);
}

std::optional<v1::ShardOutcome> RecallSharding(const v1::ShardJob& job, const BlobStore& blobs) {
  Expected<v1::ShardOutcome> outcome = ReadVerified(EntryOf(job, blobs), blobs);
  if (!outcome) return std::nullopt;
  return *std::move(outcome);
}

}  // namespace opgrid
