#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "opgrid/v1/run.pb.h"
#include "shared/terminal/terminal.h"

namespace opgrid {

struct FixOutcome {
  const v1::Report& report;
  const v1::Fix& fix;
  /// The worse of the drop-in's and the bundle's, as far as the user asked for them.
  v1::FixState state;
  std::string reason;
  bool wants_bundle = false;
  /// Each is empty if it was not written.
  std::filesystem::path written;
  std::filesystem::path bundle;
  /// Of the bundle's own scripts, if they ran.
  std::optional<v1::Result> bundle_result;
};

std::string RenderFixSummary(const FixOutcome& outcome, const Terminal& terminal);

/// docs/fixing.md gives the fields.
std::string RenderFixJson(const FixOutcome& outcome);

/// The result that the outcome rests on was accepted without its values being compared.
bool IsLastUnchecked(const FixOutcome& outcome);

}  // namespace opgrid
