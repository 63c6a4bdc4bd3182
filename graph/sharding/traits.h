#pragma once

#include <onnx/onnx_pb.h>

#include <string>
#include <vector>

#include "graph/core/fragment.h"
#include "opgrid/v1/plan.pb.h"

namespace opgrid {

/// Its value, for people.
std::string DescribeAttribute(const onnx::AttributeProto& attribute);

/// The operand in a slot, or in a quantised group the integers behind it. Null if it is omitted.
const Operand* FindSource(const Fragment& fragment, const onnx::NodeProto& node, int slot);

/// What people would say sets a case apart from the operator's others.
std::vector<v1::Trait> DescribeTraits(const Fragment& fragment, const onnx::NodeProto& centre);

/// Why matching these outputs would prove little. Empty if it would prove something.
std::string FindWeakness(const Fragment& fragment, const std::vector<Value>& outputs);

bool HasNan(const Value& value);

}  // namespace opgrid
