#pragma once

#include <string_view>

#include "shared/base/error.h"
#include "shared/models/value.h"

namespace opgrid {

bool IsNpy(std::string_view bytes);

/// Reads what numpy.save writes, in either byte order and either axis order.
Expected<Value> ParseNpy(std::string_view bytes);

}  // namespace opgrid
