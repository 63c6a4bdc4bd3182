#pragma once

#include <map>
#include <string>

#include "coordinator/runs/farm.h"
#include "opgrid/v1/run.pb.h"
#include "shared/base/error.h"

namespace opgrid {

/// Gives workers the first models' jobs while later ones are still being sharded. The finished plan
/// asks for the same jobs, so nothing depends on this but time.
class HeadStart {
 public:
  HeadStart(Farm& farm, std::string run, const v1::Submission& submission)
      : farm_(farm), run_(std::move(run)), submission_(submission) {}

  /// `beginning` only ever grows.
  Expected<> Queue(const v1::Plan& beginning);

 private:
  struct Queued {
    int models = 0;
    int cases = 0;
  };

  Expected<> PinWhatIsReady();

  Farm& farm_;
  const std::string run_;
  const v1::Submission& submission_;
  /// For each toolchain that has been pinned.
  std::map<std::string, Queued> queued_;
};

}  // namespace opgrid
