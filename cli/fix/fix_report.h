#pragma once

#include <filesystem>
#include <string>

#include "opgrid/v1/run.pb.h"
#include "shared/terminal/terminal.h"

namespace opgrid {

struct FixOutcome {
  const v1::Report& report;
  const v1::Fix& fix;
  /// Empty if no model was.
  std::filesystem::path written;
};

std::string RenderFixSummary(const FixOutcome& outcome, const Terminal& terminal);

/// docs/fixing.md gives the fields.
std::string RenderFixJson(const FixOutcome& outcome);

}  // namespace opgrid
