#pragma once

#include <string>

#include "graph/core/fragment.h"

namespace opgrid {

/// 16 hex digits that name a configuration. docs/cases.md gives the encoding. Baselines hold ids,
/// so any change to it needs a new version tag.
std::string FragmentId(const Fragment& fragment);

}  // namespace opgrid
