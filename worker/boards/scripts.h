#pragma once

#include <string_view>

namespace opgrid {

// The files of scripts/, which the build puts into the program.

std::string_view AttemptScript();
std::string_view ExportRunnerScript();

}  // namespace opgrid
