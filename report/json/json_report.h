#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>

#include "report/analysis/grid.h"

namespace opgrid {

/// The manifest, with the run, its toolchains and every result, as in docs/report.schema.json.
std::string RenderJson(const Grid& grid);

/// Its field `advice`.
nlohmann::ordered_json AdviceJson(const v1::Report& report);

}  // namespace opgrid
