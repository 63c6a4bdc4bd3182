#pragma once

#include "coordinator/fixing/fix_context.h"

namespace opgrid {

/// Takes out each step that the last revision can do without. `first` has none.
Eventually<Revision> DropNeedlessSteps(FixContext& fix, const Revision& first, Revision last);

}  // namespace opgrid
