#pragma once

#include <onnx/onnx_pb.h>

#include "shared/models/value.h"

// What sharding knows about operators beyond their schemas.
namespace opgrid {

/// Whether an input says what the operator does (axes, pads, a target shape) rather than being
/// what it works on. Case ids depend on this, so it must never change for an existing operator.
bool Configures(const onnx::NodeProto& node, int slot, const Value& value);

/// Its outputs hold its inputs' elements, chosen or rearranged, with nothing rounded.
bool OnlyMovesData(const onnx::NodeProto& node);

/// Its output holds one element for each of its first input's, in the same order.
bool KeepsLayout(const onnx::NodeProto& node);

/// Each element of its output follows from the elements at the same place of its inputs, after
/// broadcasting.
bool IsElementwise(const onnx::NodeProto& node);

/// It draws random numbers whatever its inputs are, which a Dropout does not.
bool AlwaysDraws(const onnx::NodeProto& node);

/// It adds up many terms, in an order that is each toolchain's own.
bool Accumulates(const onnx::NodeProto& node);

/// The values of this input decide the shapes of the outputs.
bool DecidesShape(const onnx::NodeProto& node, int slot);

/// Its integer outputs are rounded from real numbers.
bool Quantises(const onnx::NodeProto& node);

/// It takes and gives floats, and quantises in between.
bool QuantisesInside(const onnx::NodeProto& node);

}  // namespace opgrid
