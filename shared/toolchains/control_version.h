#pragma once

#include <algorithm>
#include <cstdint>

#include "opgrid/v1/worker.pb.h"

namespace opgrid {

/// The versions in which a control is written. Nearly every toolchain takes the defaults.
struct ControlVersion {
  /// The nearest that the recipe allows.
  static ControlVersion For(const v1::Abilities& abilities) {
    ControlVersion version;
    version.opset = std::max(version.opset, abilities.lowest_opset());
    if (abilities.highest_opset() != 0) {
      version.opset = std::min(version.opset, abilities.highest_opset());
    }
    if (abilities.highest_ir() != 0) version.ir = std::min(version.ir, abilities.highest_ir());
    return version;
  }

  uint32_t opset = 11;
  uint32_t ir = 6;
};

}  // namespace opgrid
