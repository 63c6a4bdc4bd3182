#pragma once

#include <vector>

#include "opgrid/v1/result.pb.h"
#include "opgrid/v1/trial.pb.h"

namespace opgrid {

/// A trial's result, from that of each of its samples in turn. A trial that has neither samples
/// nor a task measure keeps its one result.
v1::Result MergeSamples(const v1::Trial& trial, std::vector<v1::Result> results);

}  // namespace opgrid
