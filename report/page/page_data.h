#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string_view>

#include "report/analysis/grid.h"
#include "report/page/log_excerpts.h"

namespace opgrid {

/// What the scripts in page/ read. It is no interface: a page always holds the scripts that go with
/// its data. Toolchains, models, subjects and traits are referred to by their indices.
nlohmann::ordered_json PageData(const Grid& grid, std::string_view server, const LogSource& logs);

}  // namespace opgrid
