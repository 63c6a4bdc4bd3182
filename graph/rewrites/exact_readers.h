#pragma once

#include <onnx/onnx_pb.h>

#include <map>
#include <string>

namespace opgrid {

/// The values whose last bit can change a result by a whole step, each with the operator that makes
/// the step. It rounds, compares or is a Mod, and comes at the end of elementwise nodes.
std::map<std::string, std::string> FindExactReaders(const onnx::GraphProto& graph);

}  // namespace opgrid
