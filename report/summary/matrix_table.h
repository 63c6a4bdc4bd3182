#pragma once

#include <string>

#include "opgrid/v1/run.pb.h"
#include "shared/terminal/terminal.h"

namespace opgrid {

Tone ToneOf(v1::Verdict verdict);

/// Operators by toolchain, then each whole model's verdict. Unless `everything` is set, operators
/// that pass everywhere share one row.
std::string RenderMatrix(const v1::Report& report, const Terminal& terminal, bool everything);

}  // namespace opgrid
