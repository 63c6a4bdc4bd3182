#include "shared/planning/shard_cache.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "shared/base/files.h"
#include "shared/planning/graph_child.h"
#include "shared/results/blob_references.h"
#include "shared/results/shortage.h"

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

Expected<> WriteEntry(const std::filesystem::path& entry, const v1::ShardOutcome& outcome) {
  TRY(CreateFolders(entry.parent_path()));
  const std::string bytes = outcome.SerializeAsString();
  return ReplaceFile(entry, DigestOf(bytes) + bytes);
}

/// A limit of time or memory may not be reached again.
bool IsWorthKeeping(const v1::ShardJob& done, const v1::ShardOutcome& outcome) {
  const bool is_usable =
      done.has_survey() ? !outcome.cases().empty() : !outcome.model().trial().empty();
  return is_usable && !done.cases_only() && done.fatal_ids().empty() &&
         std::ranges::none_of(outcome.cases(), SpeaksOfShortage, &v1::Case::no_reference) &&
         std::ranges::none_of(outcome.model().nodes(), SpeaksOfShortage, &v1::Node::skipped);
}

}  // namespace

Expected<v1::ShardOutcome> ShardOrReuse(const v1::ShardJob& job, Sharder& sharder, bool reuse,
                                        const std::stop_token& stop) {
  const BlobStore& blobs = sharder.blobs();
  const std::filesystem::path entry = EntryOf(job, blobs);
  if (reuse) {
    if (Expected<v1::ShardOutcome> known = ReadVerified(entry, blobs)) return known;
  }
  const FairSemaphore::Permit permit(GraphChildren(), stop);
  v1::ShardJob done = job;
  v1::ShardOutcome outcome = TRY(sharder.Shard(done, stop));
  if (IsWorthKeeping(done, outcome)) TRY(WriteEntry(entry, outcome));
  return outcome;
}

}  // namespace opgrid
