#pragma once

#include "coordinator/fixing/workbench.h"

namespace opgrid {

/// Takes out each step that the last revision can do without. `first` has none.
Expected<Revision> DropNeedlessSteps(Workbench& bench, const Revision& first, Revision last);

}  // namespace opgrid
