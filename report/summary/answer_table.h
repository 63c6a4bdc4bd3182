#pragma once

#include <cstddef>
#include <string>

#include "opgrid/v1/run.pb.h"
#include "report/analysis/model_answers.h"
#include "report/formats/next_command.h"
#include "report/summary/layout.h"

namespace opgrid {

/// A line for each model and toolchain, the worst first. Past `kMostAnswers`, older versions are
/// left out, and then the rest are only counted.
std::string RenderAnswers(const v1::Report& report, const Layout& layout, const CommandHints& hints,
                          bool with_times);

Tone ToneOf(const ModelAnswer& answer);

inline constexpr size_t kMostAnswers = 12;

}  // namespace opgrid
