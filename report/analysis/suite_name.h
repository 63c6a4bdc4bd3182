#pragma once

#include <string_view>

#include "shared/base/error.h"

namespace opgrid {

/// A suite's name goes into tables and metrics' labels, so it is short, printable text.
Expected<> CheckSuiteName(std::string_view name);

}  // namespace opgrid
