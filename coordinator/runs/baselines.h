#pragma once

#include <string>
#include <vector>

#include "coordinator/runs/farm.h"
#include "opgrid/v1/run.pb.h"
#include "shared/base/error.h"

namespace opgrid {

/// Turns the submission's baseline into a stored report, so that no run that ends meanwhile can
/// change it. Returns that report's run. If "last" finds none, the submission loses its baseline.
Expected<std::string> ResolveBaseline(Farm& farm, v1::Submission& submission);

/// For a report whose state is final: compares it with the submission's baseline, if there is one,
/// and sets its run's `regressions` and `complete`.
Expected<> CompareWithBaseline(Farm& farm, const v1::Submission& submission, v1::Report& report);

/// Refuses a baseline that judged nothing on a partner of these toolchains: against a column of
/// errors, nothing could ever regress.
Expected<> CheckPartners(const v1::Report& baseline, const std::vector<std::string>& toolchains);

}  // namespace opgrid
