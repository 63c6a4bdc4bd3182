#pragma once

#include "coordinator/metrics/metric_set.h"
#include "coordinator/runs/farm.h"
#include "shared/base/error.h"

namespace opgrid {

/// What the whole farm is doing: its runs, queues, jobs, workers and boards.
Expected<> MeasureActivity(Farm& farm, MetricSet& metrics);

}  // namespace opgrid
