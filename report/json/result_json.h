#pragma once

#include <nlohmann/json_fwd.hpp>

#include <functional>

#include "opgrid/v1/result.pb.h"

namespace opgrid {

/// Changes the JSON of a result, and of each result inside it.
using ResultEditor = std::function<void(const v1::Result&, nlohmann::ordered_json&)>;

/// `result` in docs/report.schema.json.
nlohmann::ordered_json ResultJson(const v1::Result& result, const ResultEditor& edit = {});

/// JSON has no number for NaN or an infinity, so those are "NaN", "Infinity" and "-Infinity".
nlohmann::ordered_json NumberJson(double number);

}  // namespace opgrid
