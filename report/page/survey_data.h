#pragma once

#include <nlohmann/json_fwd.hpp>

#include "report/analysis/grid.h"

namespace opgrid {

/// The report without its survey's cases, which would drown those of the models.
v1::Report WithoutSurvey(const v1::Report& report);

/// Adds `survey` to a page's data, and what its cases refer to to `results` and `traits`. None of
/// that tells of the farm: it has no log, no board and no path.
void AddSurveyData(const Grid& grid, nlohmann::ordered_json& data);

}  // namespace opgrid
