#pragma once

#include "coordinator/runs/farm.h"
#include "shared/base/error.h"

namespace opgrid {

/// For a run whose jobs are all done: compares the cached results that it ran again with the new
/// ones. If any differ, something has changed that the fingerprint does not cover, so no cached
/// result of that fingerprint can be trusted. They are all dropped, from the run too.
///
/// Returns whether it dropped any.
Expected<bool> DropStaleResults(Farm& farm, const StoredRun& stored);

}  // namespace opgrid
