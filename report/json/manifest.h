#pragma once

#include <nlohmann/json_fwd.hpp>

#include "opgrid/v1/plan.pb.h"

namespace opgrid {

/// The document in manifest.json. Cases and models keep the plan's order.
nlohmann::ordered_json ManifestJson(const v1::Plan& plan);

}  // namespace opgrid
