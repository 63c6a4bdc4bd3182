#pragma once

#include <string>

#include "opgrid/v1/worker.pb.h"

// The ONNX files of `opgrid toolchains check`.
namespace opgrid {

std::string MakeControls();

/// A case has plain names and fixed shapes, so these traps need a model that runs as it is.
std::string MakeWholeControl(const v1::Abilities& abilities);

}  // namespace opgrid
