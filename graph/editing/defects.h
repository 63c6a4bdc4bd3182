#pragma once

#include <onnx/onnx_pb.h>

#include <optional>
#include <string>
#include <vector>

namespace opgrid {

struct Defect {
  /// The node's label. Empty for a defect of the model as such.
  std::string node;
  std::string cause;

  std::string Text() const;
};

/// Empty for a model that FindDefect accepts. That stops at the first defect, and this lists those
/// of every node. The model is left as it was.
std::vector<Defect> ListDefects(onnx::ModelProto& model);

/// The first node whose inputs' types or shapes do not fit it, by ONNX's inference. That also looks
/// into branches which are never taken, so the model may still run.
std::optional<Defect> FindMisfit(const onnx::ModelProto& model);

}  // namespace opgrid
