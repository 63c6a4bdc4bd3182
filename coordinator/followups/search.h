#pragma once

#include <cstddef>
#include <initializer_list>
#include <string>

#include "coordinator/followups/follow_up.h"
#include "shared/base/error.h"

// What a follow-up needs that asks many questions, each after the answer to the last.
namespace opgrid {

/// The jobs that one search may ask for. Cached ones count, so that a rerun asks for the same.
class Budget {
 public:
  explicit Budget(size_t jobs) : jobs_(jobs) {}

  /// Fails, and spends nothing, if too little is left.
  Expected<> Spend(size_t jobs);
  /// For costs that show only afterwards.
  void Charge(size_t jobs) { spent_ += jobs; }
  size_t spent() const { return spent_; }

 private:
  size_t jobs_;
  size_t spent_ = 0;
};

/// How a search says that it waits for a result or a derived trial.
std::unexpected<Error> Outstanding();
bool IsOutstanding(const Error& error);

/// Fails if the answer is outstanding or a failure, but not for an obstacle.
Expected<v1::Derived> AwaitDerived(const v1::Derivation& request, const FollowUpContext& context);

/// Runs a derived trial in the cell's place, then the follow-ups. Fails if something is
/// outstanding, or if the result is an error.
Expected<v1::Result> AwaitResult(Cell cell, const std::string& trial,
                                 std::initializer_list<FollowUp> follow_ups,
                                 const FollowUpContext& context);

}  // namespace opgrid
