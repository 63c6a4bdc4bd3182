#pragma once

#include <filesystem>

#include "opgrid/v1/trial.pb.h"
#include "shared/base/error.h"

namespace opgrid {

/// Writes the shapes of the trial's inputs into a copy of its model, where that leaves them open.
Expected<> DeclareInputShapes(const v1::Trial& trial, const std::filesystem::path& model);

}  // namespace opgrid
