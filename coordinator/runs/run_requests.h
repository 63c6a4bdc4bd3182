#pragma once

#include <string>

#include "coordinator/runs/farm.h"
#include "opgrid/v1/run.pb.h"
#include "shared/base/error.h"

namespace opgrid {

// What clients may ask about runs, apart from how the questions travel.

/// Checks the submission, stores it and returns the run's id.
Expected<std::string> SubmitRun(Farm& farm, v1::Submission submission,
                                const std::string& request_id);

/// `name` is a run's id, or "last".
Expected<StoredRun> FindRun(Farm& farm, const std::string& name);

/// The run, with the toolchains marked that no worker offers at the moment.
Expected<v1::Run> DescribeRun(Farm& farm, const StoredRun& stored);

/// The final report, or the cells concluded so far.
Expected<v1::Report> ReportRun(Farm& farm, const StoredRun& stored);

}  // namespace opgrid
