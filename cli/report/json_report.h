#pragma once

#include <string>

#include "opgrid/v1/run.pb.h"

namespace opgrid {

/// The manifest, with the run, its toolchains and every result. docs/reference.md has the fields.
std::string RenderJson(const v1::Report& report);

}  // namespace opgrid
