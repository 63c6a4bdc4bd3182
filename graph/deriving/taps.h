#pragma once

#include <string>
#include <vector>

#include "graph/verifying/loaded_trial.h"
#include "opgrid/v1/derivation.pb.h"

namespace opgrid {

/// An inner tensor that a toolchain is asked to show.
struct Tap {
  std::string tensor;
  /// The indices of the nodes that lead to it from earlier taps, in run order.
  std::vector<int> nodes;
  /// The one among them that it is named after.
  int chief = 0;
};

/// In run order. They lie between a model's layers, so that a tool fuses what it would without
/// them.
std::vector<Tap> ChooseTaps(const LoadedTrial& whole_model, Reference& reference);

/// The same trial, with each tap as a further output that is kept and not judged.
Expected<v1::Derived> AddTaps(const LoadedTrial& whole_model, const DeriveContext& context);

}  // namespace opgrid
