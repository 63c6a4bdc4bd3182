#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "coordinator/replay/answers.h"
#include "coordinator/replay/derivations.h"
#include "coordinator/store/run_store.h"
#include "opgrid/v1/result.pb.h"
#include "shared/base/error.h"

namespace opgrid {

/// The answers of a run so far. Asking for a result that is missing is how a job comes to be
/// queued, so the matrix is a pure function of results, and a restarted coordinator only has to ask
/// again.
class Replay : public Answers {
 public:
  /// Trials by toolchain, in the order asked.
  using Wanted = std::map<std::string, std::vector<std::string>>;
  using TrialSets = std::map<std::string, std::set<std::string>>;

  /// Reads a column when it is first asked about.
  Replay(RunStore& runs, const StoredRun& run, Derivations& derivations)
      : runs_(runs), derivations_(derivations), run_(run.run.id()), columns_(run.columns) {}

  /// Reads every column at once.
  Expected<> LoadAll();

  /// The result is an error once its toolchain is abandoned.
  Eventually<v1::Result> Run(const std::string& toolchain, const std::string& trial) override;
  Eventually<v1::Derived> Derive(const v1::Derivation& request) override;
  v1::Abilities AbilitiesOf(const std::string& toolchain) const override;
  std::string FingerprintOf(const std::string& toolchain) const override;
  std::string WhyGivenUp() const override { return given_up_; }
  bool WillDerive() const override { return derivations_.HasMissing(); }
  void LookAhead(bool is_on) override { looks_ahead_ = is_on && may_look_ahead_; }

  /// From here on, no job is wanted.
  void GiveUp(std::string reason) { given_up_ = std::move(reason); }
  /// Only for a replay whose wanted jobs get queued: a result from the cache is still wanted.
  void AllowLookingAhead() { may_look_ahead_ = true; }
  /// From here on, a result that has lost a blob, or is an error for one, is noted and waited for.
  void WatchForLosses(const BlobStore& blobs, Losses& losses);

  /// Call it first. It then reads only these results, and any other is wanted as if it were
  /// missing.
  void Restrict(const TrialSets& trials) { only_ = &trials; }

  /// Frees a column's memory.
  void Forget(const std::string& toolchain) { results_.erase(toolchain); }

  /// What Run has had no answer for since the last call. If a column could not be read this fails,
  /// and Run's answers were void.
  Expected<Wanted> TakeWanted();

 private:
  const Results& ResultsOf(const std::string& toolchain);
  bool NoteLoss(const v1::Result& result, const std::string& toolchain, const std::string& trial);

  RunStore& runs_;
  Derivations& derivations_;
  std::string run_;
  std::map<std::string, ColumnState> columns_;
  std::map<std::string, Results> results_;
  Wanted wanted_;
  std::string given_up_;
  const TrialSets* only_ = nullptr;
  const BlobStore* blobs_ = nullptr;
  Losses* losses_ = nullptr;
  bool may_look_ahead_ = false;
  bool looks_ahead_ = false;
  /// Each look ahead is a call to Redis, so they end where the cache has proved cold.
  int spare_misses_ = 32;
  std::optional<Error> failure_;
};

}  // namespace opgrid
