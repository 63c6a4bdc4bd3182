#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "coordinator/replay/eventually.h"
#include "coordinator/replay/losses.h"
#include "opgrid/v1/derivation.pb.h"
#include "shared/base/error.h"
#include "shared/blobs/blob_store.h"

namespace opgrid {

/// Fails if one of its blobs is missing. An empty digest passes.
Expected<> CheckTrialIsWhole(const std::string& trial, const BlobStore& blobs);

/// The trials derived so far. As with a Replay, asking for one that is missing only notes the
/// request, so a matrix can be built at any time without starting work. Answers are kept beside the
/// blobs, under a digest of the request and of the program that answered.
class Derivations {
 public:
  /// With `losses`, a failure for a lost blob is noted there, and is no answer.
  Derivations(const BlobStore& blobs, std::string run, Losses* losses = nullptr)
      : blobs_(blobs), run_(std::move(run)), losses_(losses) {}

  Eventually<v1::Derived> Ask(const v1::Derivation& request);

  bool HasMissing() const { return !wanted_.empty(); }
  /// How often Ask has had no answer.
  size_t unanswered() const { return unanswered_; }

  /// Answers all that Ask could not, in one child process unless a request ends it. A stop leaves
  /// the rest unanswered.
  Expected<> Fulfil(const std::stop_token& stop);

 private:
  /// Runs one child, and takes the requests that it settled out of the job.
  Expected<> RunChild(v1::DeriveJob& job, const std::stop_token& stop);
  std::filesystem::path FileOf(const v1::Derivation& request, bool for_this_run);
  Expected<> Keep(const v1::Derivation& request, const v1::Derived& answer, bool for_this_run);

  const BlobStore& blobs_;
  const std::string run_;
  Losses* const losses_;
  /// Its digest, from the first use on.
  std::string program_;
  /// By their bytes, which puts the requests of one kind about one trial in a row.
  // Both by the serialised request. Columns ask much the same, and reading an answer is slow.
  std::map<std::string, v1::Derivation> wanted_;
  std::map<std::string, v1::Derived> answers_;
  size_t unanswered_ = 0;
};

}  // namespace opgrid
