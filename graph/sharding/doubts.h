#pragma once

#include <onnx/onnx_pb.h>

#include <string>

#include "graph/sharding/datum.h"
#include "graph/sharding/schedule.h"

namespace opgrid {

Doubt NewDoubt(uint64_t step, std::string cause);

/// Adds the doubts of a value that `into` was computed from.
void Inherit(Doubts& into, const Doubts& from);

/// What each output of a step takes over from the values that it reads.
Doubts InheritedDoubts(const Step& step, Scope& scope);

/// The coarsest arithmetic that a node asks for, not counting a quantised output.
v1::Precision PrecisionOf(const Fragment& fragment, const Data& outputs);

/// Adds what the node's own arithmetic does to an output.
void AddRounding(const Fragment& fragment, v1::Precision precision, Datum& output);

/// Only the doubts that arose after `step`.
Doubts DoubtsAfter(const Doubts& doubts, uint64_t step);

}  // namespace opgrid
