#pragma once

#include <cstddef>

#include "shared/base/error.h"
#include "shared/base/text.h"

namespace opgrid {

/// The jobs that one search may ask for. Cached ones count, so that a rerun asks for the same.
class Budget {
 public:
  explicit Budget(size_t jobs) : jobs_(jobs) {}

  /// Fails, and spends nothing, if too little is left.
  Expected<> Spend(size_t jobs) {
    if (spent_ + jobs > jobs_) return Failed("its budget of {} ran out", Count(jobs_, "job"));
    spent_ += jobs;
    return {};
  }

  /// For costs that show only afterwards.
  void Charge(size_t jobs) { spent_ += jobs; }

  size_t spent() const { return spent_; }

 private:
  size_t jobs_;
  size_t spent_ = 0;
};

}  // namespace opgrid
