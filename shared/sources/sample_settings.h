#pragma once

#include <string_view>

#include "opgrid/v1/plan.pb.h"
#include "shared/base/error.h"

// docs/samples.md has the words of both.
namespace opgrid {

/// "letterbox, bgr, scale=1/255, mean=0.485,0.456,0.406".
Expected<v1::Preprocessing> ParsePreprocessing(std::string_view text);

/// "detections=90%, threshold=0.4, output=boxes".
Expected<v1::TaskMeasure> ParseTaskMeasure(std::string_view text);

}  // namespace opgrid
