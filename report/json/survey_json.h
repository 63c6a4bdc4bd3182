#pragma once

#include <nlohmann/json_fwd.hpp>

#include "opgrid/v1/run.pb.h"

namespace opgrid {

nlohmann::ordered_json OriginJson(const v1::SurveyOrigin& origin);
/// What was asked for, the denominators, and each toolchain's totals.
nlohmann::ordered_json SurveyJson(const v1::Report& report);
/// By toolchain and operator.
nlohmann::ordered_json SupportJson(const v1::Report& report);

/// These two read what `diff`, a baseline and `fix` need.
v1::SurveyOrigin ReadOrigin(const nlohmann::json& origin);
void ReadSupport(const nlohmann::json& by_operator, v1::Column& column);

}  // namespace opgrid
