#pragma once

#include <string_view>

#include "opgrid/v1/survey.pb.h"
#include "shared/base/error.h"

namespace opgrid {

Expected<v1::SurveyRequest::Depth> ParseDepth(std::string_view word);

/// `names` has commas or spaces between them. The request's stay sorted.
Expected<> AddSurveyOps(std::string_view names, v1::SurveyRequest& request);

}  // namespace opgrid
