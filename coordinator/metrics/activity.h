#pragma once

#include "coordinator/metrics/families.h"
#include "coordinator/runs/farm.h"
#include "shared/base/error.h"

namespace opgrid {

/// What the whole farm is doing: its runs, queues, jobs, workers and boards.
Expected<> MeasureActivity(Farm& farm, Families& families);

}  // namespace opgrid
