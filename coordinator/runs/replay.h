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
  static Expected<Replay> Load(RunStore& runs, const StoredRun& run);

  Replay(std::map<std::string, ColumnState> columns, std::map<std::string, Results> results)
      : columns_(std::move(columns)), results_(std::move(results)) {}

  /// Nothing while the job is outstanding. An error once its toolchain is abandoned.
  std::optional<v1::Result> Ask(const std::string& toolchain, const std::string& trial);

  /// What stands in for a result that is missing: nothing, or an error after GiveUp.
  std::optional<v1::Result> Unanswered() const;

  /// Those of the offer that the column is pinned to.
  v1::Abilities AbilitiesOf(const std::string& toolchain) const;

  /// From here on, every missing result is an error with this reason.
  void GiveUp(std::string reason) { given_up_ = std::move(reason); }

  /// The trials that Ask had no answer for, by toolchain, in the order asked.
  const std::map<std::string, std::vector<std::string>>& wanted() const { return wanted_; }

 private:
  std::map<std::string, ColumnState> columns_;
  std::map<std::string, Results> results_;
  std::map<std::string, std::vector<std::string>> wanted_;
  std::string given_up_;
};

}  // namespace opgrid
