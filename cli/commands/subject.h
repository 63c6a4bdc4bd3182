#pragma once

#include <string>

#include "opgrid/v1/plan.pb.h"
#include "shared/base/error.h"

namespace opgrid {

/// `subject` is the start of a case's id, or a model's name. Null for a model.
Expected<const v1::Case*> FindCase(const v1::Plan& plan, const std::string& subject);

}  // namespace opgrid
