#pragma once

#include <string>
#include <vector>

#include "opgrid/v1/plan.pb.h"
#include "opgrid/v1/result.pb.h"

namespace opgrid {

using Cases = std::vector<const v1::Case*>;

/// "case 1a2b3c4d", or "3 cases, such as 1a2b3c4d".
std::string Extent(const Cases& cases);

/// A rule that sets the failing cases of an operator apart from its passing ones. Empty unless the
/// run supports one rule: a tested edge agrees with it, or no other rule fits as well.
std::string Contrast(const Cases& failing, const Cases& passing, const v1::EdgeSearch& search);

}  // namespace opgrid
