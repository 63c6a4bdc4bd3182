#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "coordinator/store/run_store.h"
#include "opgrid/v1/result.pb.h"
#include "shared/base/error.h"

namespace opgrid {

/// The results of a run so far. Asking for one that is missing is how a job comes to be queued, so
/// the matrix is a pure function of results, and a restarted coordinator only has to ask again.
class Replay {
 public:
  /// Trials by toolchain, in the order asked.
  using Wanted = std::map<std::string, std::vector<std::string>>;

  /// Reads every column at once.
  static Expected<Replay> Load(RunStore& runs, const StoredRun& run);

  /// Reads a column when it is first asked about.
  Replay(RunStore& runs, const StoredRun& run)
      : runs_(runs), run_(run.run.id()), columns_(run.columns) {}

  /// Nothing while the job is outstanding. An error once its toolchain is abandoned.
  std::optional<v1::Result> Ask(const std::string& toolchain, const std::string& trial);

  /// What stands in for a result that is missing: nothing, or an error after GiveUp.
  std::optional<v1::Result> Unanswered() const;

  /// Those of the offer that the column is pinned to.
  v1::Abilities AbilitiesOf(const std::string& toolchain) const;

  /// From here on, every missing result is an error with this reason.
  void GiveUp(std::string reason) { given_up_ = std::move(reason); }

  /// While this is on, a missing result that the cache holds is given at once, so that a search
  /// through known results takes one replay and not one for each step. It is still wanted.
  void LookAhead(bool is_on) { looks_ahead_ = is_on; }

  /// Frees a column's memory.
  void Forget(const std::string& toolchain) { results_.erase(toolchain); }

  /// What Ask has had no answer for since the last call. If a column could not be read this fails,
  /// and Ask's answers were void.
  Expected<Wanted> TakeWanted();

 private:
  const Results& ResultsOf(const std::string& toolchain);

  RunStore& runs_;
  std::string run_;
  std::map<std::string, ColumnState> columns_;
  std::map<std::string, Results> results_;
  Wanted wanted_;
  std::string given_up_;
  bool looks_ahead_ = false;
  std::optional<Error> failure_;
};

}  // namespace opgrid
