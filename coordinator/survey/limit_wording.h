#pragma once

#include <vector>

#include "coordinator/survey/observation.h"
#include "opgrid/v1/survey.pb.h"

namespace opgrid {

/// The observations that have one fault for one reason.
struct FaultGroup {
  /// Those that no simpler one explains. They make the same choices, but for the last one's value.
  std::vector<const Observation*> roots;
  /// The roots too.
  std::vector<const Observation*> members;
};

/// Sets `text` and `other_side`. The text has only values that were tested, and names the cases
/// that contradict it.
void WordLimit(const FaultGroup& group, Observations all, v1::Limit& limit);

}  // namespace opgrid
