#pragma once

#include <onnx/onnx_pb.h>

#include <set>
#include <string>

#include "graph/changes/names.h"
#include "graph/changes/wiring.h"
#include "shared/base/error.h"

// Nodes and attributes in ONNX's text syntax.
namespace opgrid {

/// A graph that has nothing but these nodes.
Expected<onnx::GraphProto> ParseNodes(const std::string& text);
Expected<onnx::AttributeProto> ParseAttribute(const std::string& text);

/// The values that the piece reads before it has assigned them.
std::set<std::string> FreeValues(const onnx::GraphProto& piece);

/// Appends the piece's nodes to `graph`, reading them as assignments. Whoever read a value in
/// `overwritten` now reads the last that the piece assigns to that name. Its other values get fresh
/// names where theirs are taken. `wiring` must know who writes each value in `overwritten`.
void Splice(onnx::ModelProto& model, onnx::GraphProto& graph, const Wiring& wiring,
            onnx::GraphProto piece, const std::set<std::string>& overwritten, Names& names);

}  // namespace opgrid
