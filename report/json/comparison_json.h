#pragma once

#include <nlohmann/json_fwd.hpp>

#include "opgrid/v1/comparison.pb.h"

namespace opgrid {

/// What `opgrid diff --json` writes. docs/nightly.md has the fields.
nlohmann::ordered_json ComparisonJson(const v1::Comparison& comparison);

}  // namespace opgrid
