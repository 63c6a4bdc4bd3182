#pragma once

namespace opgrid {

enum class ExitStatus {
  kClean = 0,
  kFindings = 1,
  kBadInput = 2,
  kIncomplete = 3,  ///< Outranks kFindings.
};

}  // namespace opgrid
