#pragma once

#include <string>
#include <vector>

#include "opgrid/v1/plan.pb.h"

namespace opgrid {

using Cases = std::vector<const v1::Case*>;

/// "case 1a2b3c4d", or "3 cases, such as 1a2b3c4d".
std::string Extent(const Cases& cases);

/// What the failing cases of an operator have that none of its passing cases has. It is the
/// simplest difference, which need not be the cause. With nothing passing, what they all share.
std::string Contrast(const Cases& failing, const Cases& passing);

}  // namespace opgrid
