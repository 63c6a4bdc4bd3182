#pragma once

#include "coordinator/survey/observation.h"
#include "opgrid/v1/run.pb.h"

namespace opgrid {

/// Counts one operator's results, and puts each that is no pass down to the fewest choices.
v1::OperatorSupport InferSupport(Observations all);

/// Gives the limits of a column that are findings their numbers. Where it is in doubt whether two
/// have one cause they get one number, so that a count of causes errs on the low side.
void NumberCauses(v1::Column& column);

}  // namespace opgrid
