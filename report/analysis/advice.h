#pragma once

#include <string>
#include <vector>

#include "opgrid/v1/run.pb.h"

namespace opgrid {

/// Whether to move from one toolchain to another. Cases that the older one never ran do not count.
struct Advice {
  enum class Answer {
    kYes,       ///< Nothing regresses.
    kWithCare,  ///< Cases regress, but no whole model does.
    kNo,        ///< A whole model regresses.
    kUnknown,   ///< No model regresses, but one side could not judge what would tell.
  };

  std::string from;
  std::string to;
  Answer answer = Answer::kYes;
  /// The answer and its grounds, as one sentence. It holds models' names as they are.
  std::string text;
};

/// With a comparison, one for each toolchain that is paired with another version. Without, one for
/// each step to a family's newest version from an older one. None for a run that did not finish.
std::vector<Advice> AdviseOnUpgrades(const v1::Report& report);

}  // namespace opgrid
