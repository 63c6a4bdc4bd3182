#pragma once

#include <nlohmann/json_fwd.hpp>

#include "opgrid/v1/result.pb.h"

// The fields of a result that say what it costs, to JSON and back.
namespace opgrid {

void WriteCosts(const v1::Result& result, nlohmann::ordered_json& json);

/// What has another type than it should is left out.
void ReadCosts(const nlohmann::json& json, v1::Result& result);

}  // namespace opgrid
