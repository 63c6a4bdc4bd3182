#pragma once

#include <stop_token>

#include "opgrid/v1/plan.pb.h"
#include "opgrid/v1/survey.pb.h"
#include "shared/base/error.h"
#include "shared/blobs/blob_store.h"

namespace opgrid {

/// Has child processes generate a survey's cases, and adds them to the plan. With `reuse`, what
/// they made before is not made again. The error is kInvalid for an unknown operator.
Expected<> AddSurveyCases(const v1::SurveyRequest& request, const BlobStore& blobs, bool reuse,
                          const std::stop_token& stop, v1::Plan& plan);

}  // namespace opgrid
