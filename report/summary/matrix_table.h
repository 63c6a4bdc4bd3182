#pragma once

#include <string>

#include "opgrid/v1/run.pb.h"
#include "shared/terminal/terminal.h"

namespace opgrid {

Tone ToneOf(v1::Verdict verdict);

/// Operators by toolchain, and the whole models if they are too many for a line each. Unless
/// `everything` is set, operators that pass everywhere share one row.
std::string RenderMatrix(const v1::Report& report, const Terminal& terminal, bool everything);

}  // namespace opgrid
